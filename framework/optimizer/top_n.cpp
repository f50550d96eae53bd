// A sort under a limit need only keep that many rows.

#include "optimizer/rules.h"

namespace quern::detail {

Plan top_n(const Plan& plan) {
  return bottom_up(plan, [](const Plan& step) {
    if (step.as<Sort>() == nullptr) {
      return step;
    }
    Sort sort = *step.as<Sort>();
    sort.most_rows = step.needs().limit;
    return step.with(std::move(sort));
  });
}

}  // namespace quern::detail
