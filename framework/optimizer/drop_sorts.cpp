// Notes where order does not matter, and drops each sort that is there or whose input is so sorted.

#include <algorithm>

#include "optimizer/rules.h"
#include "plan/needs.h"

namespace quern::detail {
namespace {

bool is_needless(const Plan& plan) {
  const auto* sort = plan.as<Sort>();
  if (sort == nullptr || sort->is_for_sink) {
    return false;
  }
  const SortKeys& known = plan.input().order();
  return !plan.needs().order || std::ranges::mismatch(sort->keys, known).in1 == sort->keys.end();
}

}  // namespace

Plan drop_sorts(const Plan& plan) {
  if (is_needless(plan)) {
    return drop_sorts(plan.input().with(plan.needs()));
  }
  std::vector<Plan> inputs = plan.inputs();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Needs needs = inputs[i].needs();
    needs.order = order_needed(plan, i);
    inputs[i] = drop_sorts(inputs[i].with(std::move(needs)));
  }
  return plan.with_inputs(std::move(inputs));
}

}  // namespace quern::detail
