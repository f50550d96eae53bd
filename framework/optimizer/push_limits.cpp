// Tells each step below a limit how many of its first rows can matter.

#include "optimizer/rules.h"
#include "plan/needs.h"

namespace quern::detail {

Plan push_limits(const Plan& plan) {
  return lowering_needs(plan, [](const Plan& step, std::size_t input, Needs& needs) {
    needs.limit = rows_needed(step, input);
  });
}

}  // namespace quern::detail
