#pragma once

#include "quern/summary.h"
#include "runtime/operator.h"

namespace quern::detail {

/// Has `attempt` run the plan's operators, again whenever a Source corrects a guess, and then calls
/// `commit` on rank 0. Collective: it returns on all ranks or throws one Error on all.
Summary run_job(const Plan& plan, const std::function<void(OperatorPtr rows)>& attempt,
                const std::function<void()>& commit);

}  // namespace quern::detail
