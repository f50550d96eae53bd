// A sort under a limit need only keep that many rows, and so need series whose rows are numbered
// only to keep the first few.

#include <algorithm>

#include "optimizer/rules.h"

namespace quern::detail {
namespace {

// A number that `column` does not exceed where the condition holds.
std::uint64_t most_allowed(const Expr& condition, std::size_t column) {
  if (condition.shape == Expr::Shape::And) {
    std::uint64_t most = no_limit;
    for (const ExprPtr& part : condition.arguments) {
      most = std::min(most, most_allowed(*part, column));
    }
    return most;
  }
  const auto bound = [column](const Expr& value, const Expr& limit) {
    const bool is_bound = value.kind == Expr::Kind::Column && value.column == column &&
                          limit.kind == Expr::Kind::Constant && limit.type == Type::Int64;
    return is_bound
               ? static_cast<std::uint64_t>(std::max<std::int64_t>(limit.constant->ints()[0], 1))
               : no_limit;
  };
  const std::vector<ExprPtr>& sides = condition.arguments;
  switch (condition.shape) {
    case Expr::Shape::Less: return bound(*sides[0], *sides[1]);
    case Expr::Shape::Equal:
      return std::min(bound(*sides[0], *sides[1]), bound(*sides[1], *sides[0]));
    default: return no_limit;
  }
}

// The plan for a next step that drops the rows for which `most_of` a column is exceeded.
Plan with_short_series(const Plan& plan, const std::function<std::uint64_t(std::size_t)>& most_of) {
  if (const auto* project = plan.as<Project>()) {
    const auto is_pick = [](const ExprPtr& value) {
      return !value || value->kind == Expr::Kind::Column;
    };
    const auto most_below = [&](std::size_t column) {
      std::uint64_t most = no_limit;
      for (std::size_t i = 0; i < project->values.size(); ++i) {
        const ExprPtr& value = project->values[i];
        most = value && value->column == column ? std::min(most, most_of(i)) : most;
      }
      return most;
    };
    return std::ranges::all_of(project->values, is_pick)
               ? plan.with_input(0, with_short_series(plan.input(), most_below))
               : plan;
  }
  const auto* window = plan.as<Window>();
  if (window == nullptr || window->is_backward || window->columns.size() != 1 ||
      !window->columns[0].function.is_place) {
    return plan;
  }
  Window shorter = *window;
  shorter.most_rows = most_of(window->columns[0].index);
  return plan.with(std::move(shorter));
}

}  // namespace

Plan top_n(const Plan& plan) {
  return bottom_up(plan, [](const Plan& step) {
    if (const auto* filter = step.as<Filter>(); filter != nullptr && filter->reason.empty()) {
      return step.with_input(0, with_short_series(step.input(), [filter](std::size_t column) {
                               std::uint64_t most = no_limit;
                               for (const ExprPtr& condition : filter->conditions) {
                                 most = std::min(most, most_allowed(*condition, column));
                               }
                               return most;
                             }));
    }
    if (step.as<Sort>() == nullptr) {
      return step;
    }
    Sort sort = *step.as<Sort>();
    sort.most_rows = step.needs().limit;
    return step.with(std::move(sort));
  });
}

}  // namespace quern::detail
