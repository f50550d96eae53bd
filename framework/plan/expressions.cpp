#include "plan/expressions.h"

#include <algorithm>

namespace quern::detail {
namespace {

template <class Visit>
void for_each_expression(PlanStep& step, const Visit& visit) {
  const auto all = [&](std::vector<ExprPtr>& exprs) { std::ranges::for_each(exprs, visit); };
  const auto of_grouping = [&](Grouping& grouping) {
    all(grouping.keys);
    for (Aggregate& aggregate : grouping.aggregates) {
      all(aggregate.arguments);
    }
  };
  std::visit(Cases{[&](Read& read) { all(read.conditions); },
                   [&](Filter& filter) { all(filter.conditions); },
                   [&](Project& project) { all(project.values); },
                   [&](Join& join) { all(join.conditions); },
                   [&](Aggregation& groups) { of_grouping(groups.grouping); },
                   [&](Watch& watch) { of_grouping(watch.grouping); },
                   [&](Window& window) {
                     for (SeriesColumn& column : window.columns) {
                       all(column.function.arguments);
                     }
                   },
                   [&](Expect& expect) {
                     visit(expect.condition);
                     all(expect.shown);
                   },
                   [](auto&) {}},
             step);
}

}  // namespace

std::vector<ExprPtr> expressions_of(const Plan& plan) {
  PlanStep step = plan.step();
  std::vector<ExprPtr> exprs;
  for_each_expression(step, [&](const ExprPtr& expr) { exprs.push_back(expr); });
  return exprs;
}

Plan with_expressions(const Plan& plan, const std::vector<ExprPtr>& exprs) {
  PlanStep step = plan.step();
  auto next = exprs.begin();
  for_each_expression(step, [&](ExprPtr& expr) { expr = *next++; });
  return plan.with(std::move(step));
}

}  // namespace quern::detail
