#include "exec/execute.h"

namespace quern::detail {

void execute(Job& job, const Plan& plan, Consumer& consumer) {
  std::visit([&](const auto& step) { run_step(job, plan, step, consumer); }, plan.step());
}

}  // namespace quern::detail
