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

// The condition must use only that side's columns, which start at `start`.
std::optional<Plan> absorb_into_side(const Plan& plan, std::size_t side, std::size_t start,
                                     const ExprPtr& condition) {
  const Plan& input = plan.inputs()[side];
  std::vector<ExprPtr> own(plan.schema().size());
  std::ranges::copy(all_columns(input.schema()).values,
                    own.begin() + static_cast<std::ptrdiff_t>(start));
  std::vector<bool> used(own.size());
  mark_columns(*condition, used);
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (used[i] && !own[i]) {
      return std::nullopt;
    }
  }
  return plan.with_input(side, filtered(input, substitute(condition, own)));
}

// A side whose columns are never filled with nulls can be filtered before the join.
std::optional<Plan> absorb_into_join(const Plan& plan, const Join& join, const ExprPtr& condition) {
  std::optional<Plan> absorbed =
      join.keeps_right() ? std::nullopt : absorb_into_side(plan, 0, 0, condition);
  if (absorbed || join.keeps_left() || join.kind == Join::Kind::Semi) {
    return absorbed;
  }
  return absorb_into_side(plan, 1, plan.input().schema().size() + 1, condition);
}

// The plan with the condition in it, unless it would only follow the last step.
std::optional<Plan> absorb(const Plan& plan, const ExprPtr& condition) {
  using Result = std::optional<Plan>;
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
                          [&](const Join& join) { return absorb_into_join(plan, join, condition); },
                          [&](const Union&) -> Result {
                            Plan each = plan;
                            for (std::size_t i = 0; i < plan.inputs().size(); ++i) {
                              each = each.with_input(i, filtered(plan.inputs()[i], condition));
                            }
                            return each;
                          },
                          [](const auto&) { return Result(); }},
                    plan.step());
}

}  // namespace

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
