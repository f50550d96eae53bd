// Tells each step which of its columns are used, so that no others are read, computed or shuffled.

#include "optimizer/rules.h"
#include "plan/needs.h"

namespace quern::detail {

Plan prune_columns(const Plan& plan) {
  return lowering_needs(plan, [](const Plan& step, std::size_t input, Needs& needs) {
    needs.columns = columns_needed(step, input);
  });
}

}  // namespace quern::detail
