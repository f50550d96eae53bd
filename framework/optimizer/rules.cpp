#include "optimizer/rules.h"

#include <algorithm>

#include "optimizer/keeps.h"

namespace quern::detail {

Plan optimize(Plan plan, const std::set<std::string, std::less<>>& skipped_rules) {
  plan = keep_spent_inputs(plan);
  for (const Rule& rule : optimizer_rules) {
    plan = skipped_rules.contains(rule.name) ? plan : rule.apply(plan);
  }
  return unify_keeps(plan);
}

Plan bottom_up(const Plan& plan, const std::function<Plan(const Plan&)>& rewrite) {
  std::vector<Plan> inputs = plan.inputs();
  for (Plan& input : inputs) {
    input = bottom_up(input, rewrite);
  }
  return rewrite(std::ranges::equal(inputs, plan.inputs(), &Plan::is) ? plan
                                                                      : plan.with_inputs(inputs));
}

Plan lowering_needs(const Plan& plan,
                    const std::function<void(const Plan&, std::size_t, Needs&)>& lower) {
  std::vector<Plan> inputs = plan.inputs();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Needs needs = inputs[i].needs();
    lower(plan, i, needs);
    inputs[i] = lowering_needs(inputs[i].with(std::move(needs)), lower);
  }
  return plan.with_inputs(std::move(inputs));
}

}  // namespace quern::detail
