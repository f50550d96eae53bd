#include "plan/estimates.h"

#include <algorithm>
#include <cmath>

namespace quern::detail {
namespace {

constexpr double share_equal = 0.1;
constexpr double share_other = 0.3;
constexpr double rows_in_a_group = 10;

double filtered_rows(std::uint64_t rows, const std::vector<ExprPtr>& conditions) {
  auto kept = static_cast<double>(rows);
  for (const ExprPtr& condition : conditions) {
    kept *= selectivity(*condition);
  }
  return kept;
}

// A key is taken to be unique on the smaller side.
double joined_rows(const Join& join, double left, double right) {
  if (join.rows) {
    return static_cast<double>(*join.rows);
  }
  if (!join.gives_pairs()) {
    return join.kind == Join::Kind::Mark ? left : left / 2;
  }
  return join.left_keys.empty() ? left * right : std::max(left, right);
}

double values_in_column(const Plan& plan, std::size_t column, std::size_t depth) {
  constexpr std::size_t deepest = 64;
  const auto own = static_cast<double>(plan.rows());
  const auto below = [&](const ExprPtr& value) {
    const std::vector<std::size_t> used = value ? columns_in(value) : std::vector<std::size_t>();
    return used.empty() ? own : values_in_column(plan.input(), used[0], depth + 1);
  };
  const auto of_side = [&] {
    const std::size_t width = plan.input().schema().size();
    return column < width ? values_in_column(plan.input(), column, depth + 1)
                          : values_in_column(plan.inputs()[1], column - width, depth + 1);
  };
  const auto as_input = [&] { return values_in_column(plan.input(), column, depth + 1); };
  return depth == deepest
             ? own
             : std::visit(
                   Cases{
                       [](const Read& read) { return static_cast<double>(read.traits->rows); },
                       [&](const Project& project) { return below(project.values[column]); },
                       [&](const Join& join) {
                         return join.kind == Join::Kind::Mark && column + 1 == plan.schema().size()
                                    ? 2
                                    : of_side();
                       },
                       [&](const Filter&) { return as_input(); },
                       [&](const Keep&) { return as_input(); },
                       [&](const Sort&) { return as_input(); },
                       [&](const Limit&) { return as_input(); },
                       [&](const Window&) { return as_input(); }, [&](const auto&) { return own; }},
                   plan.step());
}

}  // namespace

double selectivity(const Expr& condition) {
  const auto of_parts = [&](bool pass) {
    double share = 1;
    for (const ExprPtr& part : condition.arguments) {
      const double own = part->is_shared && part->height > 4 ? share_other : selectivity(*part);
      share *= pass ? own : 1 - own;
    }
    return share;
  };
  switch (condition.shape) {
    case Expr::Shape::Equal:
    case Expr::Shape::Same:
    case Expr::Shape::IsNull: return share_equal;
    case Expr::Shape::And: return of_parts(true);
    case Expr::Shape::Or: return 1 - of_parts(false);
    case Expr::Shape::Not: return of_parts(false);
    default: return share_other;
  }
}

double possible_values(const Plan& plan, const ExprPtr& value) {
  double most = 1;
  for (const std::size_t column : columns_in(value)) {
    most = std::max(most, values_in_column(plan, column, 0));
  }
  return most;
}

std::uint64_t estimate_rows(const PlanStep& step, const std::vector<Plan>& inputs) {
  const std::uint64_t first = inputs.empty() ? 0 : inputs.front().rows();
  const double rows = std::visit(
      Cases{[](const Read& read) { return filtered_rows(read.traits->rows, read.conditions); },
            [&](const Filter& filter) { return filtered_rows(first, filter.conditions); },
            [&](const Aggregation& groups) {
              return groups.grouping.keys.empty() ? 1
                                                  : static_cast<double>(first) / rows_in_a_group;
            },
            [&](const Limit& limit) { return static_cast<double>(std::min(first, limit.rows)); },
            [&](const Union&) {
              double all = 0;
              for (const Plan& input : inputs) {
                all += static_cast<double>(input.rows());
              }
              return all;
            },
            [&](const Join& join) {
              return joined_rows(join, static_cast<double>(first),
                                 static_cast<double>(inputs[1].rows()));
            },
            [&](const auto&) { return static_cast<double>(first); }},
      step);
  return static_cast<std::uint64_t>(std::clamp(std::ceil(rows), 1.0, 1e18));
}

}  // namespace quern::detail
