#pragma once

// What every plan needs of Keep steps, whichever rules have run.

#include "plan/plan.h"

namespace quern::detail {

/// Has an input that stands in several places read once, if it is a pipe or sets bad rows aside.
Plan keep_spent_inputs(const Plan& plan);

/// Gives all Keeps of one token one input, which has what any of them needs.
Plan unify_keeps(Plan plan);

}  // namespace quern::detail
