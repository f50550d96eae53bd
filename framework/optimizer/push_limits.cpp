// Tells each step below a limit how many of its first rows can matter.

#include "optimizer/rules.h"
#include "plan/build.h"
#include "plan/needs.h"

namespace quern::detail {

Plan push_limits(const Plan& plan) {
  const Plan lowered = lowering_needs(plan, [](const Plan& step, std::size_t input, Needs& needs) {
    needs.limit = rows_needed(step, input);
  });
  // A join takes in all that its right side gives.
  return bottom_up(lowered, [](const Plan& step) {
    if (step.as<Join>() == nullptr || step.inputs()[1].needs().limit == no_limit) {
      return step;
    }
    const Plan& right = step.inputs()[1];
    return step.with_input(1, passing(right, Limit{right.needs().limit}).with(right.needs()));
  });
}

}  // namespace quern::detail
