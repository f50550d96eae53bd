// Moves each condition as near to the input as it can go. In a Read, it spares the other columns of
// the rows that fail it from being converted.

#include <algorithm>

#include "optimizer/rules.h"
#include "plan/build.h"

namespace quern::detail {
namespace {

std::optional<Plan> absorb(const Plan& plan, const ExprPtr& condition);

Plan filtered(const Plan& plan, const ExprPtr& condition) {
  std::optional<Plan> absorbed = absorb(plan, condition);
  return absorbed ? *absorbed : filter(plan, condition);
}

std::optional<Plan> absorb_below(const Plan& plan, const ExprPtr& condition) {
  const std::optional<Plan> input = absorb(plan.input(), condition);
  return input ? std::optional(plan.with_input(0, *input)) : std::nullopt;
}

// Whether `value` is null wherever the columns from `begin` up to `end` are.
bool is_null_with(const Expr& value, std::size_t begin, std::size_t end, std::size_t depth = 0) {
  constexpr std::size_t deepest = 6;
  if (value.kind == Expr::Kind::Column) {
    return value.column >= begin && value.column < end;
  }
  return depth < deepest && !value.depends_on &&
         std::ranges::any_of(value.arguments, [&](const ExprPtr& part) {
           return is_null_with(*part, begin, end, depth + 1);
         });
}

bool drops_nulls(const Expr& condition, std::size_t begin, std::size_t end) {
  const bool is_not_null =
      condition.shape == Expr::Shape::Not && condition.arguments[0]->shape == Expr::Shape::IsNull;
  return is_null_with(is_not_null ? *condition.arguments[0]->arguments[0] : condition, begin, end);
}

// An outer join need not fill a side with nulls if the condition drops those rows.
Join less_outer(const Plan& plan, Join join, const Expr& condition) {
  if (join.gives_pairs()) {
    const std::size_t width = plan.input().schema().size();
    const bool keeps_left =
        join.keeps_left() && !drops_nulls(condition, width, plan.schema().size());
    const bool keeps_right = join.keeps_right() && !drops_nulls(condition, 0, width);
    join.kind = keeps_left ? (keeps_right ? Join::Kind::Full : Join::Kind::Left)
                           : (keeps_right ? Join::Kind::Right : Join::Kind::Inner);
  }
  return join;
}

// A side whose columns are never filled with nulls can be filtered before the join.
std::optional<Plan> absorb_into_join(const Plan& plan, Join join, const ExprPtr& condition) {
  const std::size_t width = plan.input().schema().size();
  const std::vector<std::size_t> used = columns_in(condition);
  if ((used.empty() || used.back() < width) && !join.keeps_right()) {
    return plan.with(std::move(join)).with_input(0, filtered(plan.input(), condition));
  }
  if (!used.empty() && used.front() >= width && join.gives_pairs() && !join.keeps_left()) {
    const ExprPtr own = moved(condition, [width](std::size_t column) { return column - width; });
    return plan.with(std::move(join)).with_input(1, filtered(plan.inputs()[1], own));
  }
  if (join.kind != Join::Kind::Inner || !join.is_free) {
    return std::nullopt;
  }
  join.conditions.push_back(condition);
  return plan.with(std::move(join));
}

// A condition of the keys drops whole groups or series. Float keys do not tell 0 from -0, as it
// may.
std::optional<Plan> absorb_by_keys(const Plan& plan, const std::vector<ExprPtr>& keys,
                                   const ExprPtr& condition) {
  const std::vector<std::size_t> used = columns_in(condition);
  const auto is_key = [&](std::size_t column) {
    return column < keys.size() && keys[column] && keys[column]->type != Type::Float64;
  };
  return !used.empty() && std::ranges::all_of(used, is_key)
             ? std::optional(
                   plan.with_input(0, filtered(plan.input(), substitute(condition, keys))))
             : std::nullopt;
}

std::vector<ExprPtr> keys_by_column(const Plan& plan, const Window& window) {
  std::vector<ExprPtr> keys(plan.schema().size());
  for (const SortKey& key : window.order.keys) {
    keys[key.column] = column_expr(plan.schema(), key.column);
  }
  return keys;
}

// The plan with the condition in it, unless it would only follow the last step.
std::optional<Plan> absorb(const Plan& plan, const ExprPtr& condition) {
  using Result = std::optional<Plan>;
  constexpr std::size_t highest = 1024;  // Each step that it passes may add to it.
  if (condition->height > highest) {
    return std::nullopt;
  }
  const auto also = [&](auto step) -> Result {
    step.conditions.push_back(condition);
    return plan.with(std::move(step));
  };
  return std::visit(Cases{[&](const Read& read) { return also(read); },
                          [&](const Filter& own) {
                            const Result below = absorb_below(plan, condition);
                            return below || !own.reason.empty() ? below : also(own);
                          },
                          [&](const Project& project) {
                            return absorb_below(plan, substitute(condition, project.values));
                          },
                          [&](const Sort&) { return absorb_below(plan, condition); },
                          [&](const Aggregation& groups) {
                            return absorb_by_keys(plan, groups.grouping.keys, condition);
                          },
                          [&](const Window& window) {
                            return absorb_by_keys(plan, keys_by_column(plan, window), condition);
                          },
                          [&](const Join& join) {
                            return absorb_into_join(plan, less_outer(plan, join, *condition),
                                                    condition);
                          },
                          [&](const Union&) -> Result {
                            std::vector<Plan> inputs = plan.inputs();
                            for (Plan& input : inputs) {
                              input = filtered(input, condition);
                            }
                            return plan.with_inputs(std::move(inputs));
                          },
                          [](const auto&) { return Result(); }},
                    plan.step());
}

}  // namespace

std::optional<Plan> filtered_early(const Plan& plan, const ExprPtr& condition) {
  const std::optional<Plan> absorbed = absorb(plan, condition);
  return absorbed ? std::optional(prune_columns(*absorbed)) : std::nullopt;
}

Plan push_filters(const Plan& plan) {
  return bottom_up(plan, [](const Plan& step) {
    const auto* own = step.as<Filter>();
    if (own == nullptr || !own->reason.empty()) {
      return step;
    }
    Plan rows = step.input();
    for (const ExprPtr& condition : own->conditions) {
      rows = filtered(rows, condition);
    }
    return rows.with(step.needs());
  });
}

}  // namespace quern::detail
