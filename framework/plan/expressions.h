#pragma once

#include "plan/plan.h"

namespace quern::detail {

/// All that a step computes from a batch of its input, a Read from its rows, or a Join from
/// pairs. Some may be null.
std::vector<ExprPtr> expressions_of(const Plan& plan);

/// The step with `exprs` in the places of those.
Plan with_expressions(const Plan& plan, const std::vector<ExprPtr>& exprs);

}  // namespace quern::detail
