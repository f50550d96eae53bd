#include "optimizer/rules.h"

namespace quern::detail {

Plan optimize(Plan plan, const std::set<std::string, std::less<>>& skipped_rules) {
  for (const Rule& rule : optimizer_rules) {
    plan = skipped_rules.contains(rule.name) ? plan : rule.apply(plan);
  }
  return plan;
}

Plan bottom_up(Plan plan, const std::function<Plan(const Plan&)>& rewrite) {
  for (std::size_t i = 0; i < plan.inputs().size(); ++i) {
    plan = plan.with_input(i, bottom_up(plan.inputs()[i], rewrite));
  }
  return rewrite(plan);
}

Plan lowering_needs(Plan plan, const std::function<void(const Plan&, std::size_t, Needs&)>& lower) {
  for (std::size_t i = 0; i < plan.inputs().size(); ++i) {
    Needs needs = plan.inputs()[i].needs();
    lower(plan, i, needs);
    plan = plan.with_input(i, lowering_needs(plan.inputs()[i].with(std::move(needs)), lower));
  }
  return plan;
}

}  // namespace quern::detail
