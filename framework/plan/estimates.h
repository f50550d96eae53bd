#pragma once

// Guesses from the sizes of the inputs and the forms of conditions. They never go by the layout.

#include "plan/plan.h"

namespace quern::detail {

std::uint64_t estimate_rows(const PlanStep& step, const std::vector<Plan>& inputs);

/// The share of rows that pass.
double selectivity(const Expr& condition);

/// How many different values an expression of a plan's columns may have, before any filter: the
/// rows of the input that they come from.
double possible_values(const Plan& plan, const ExprPtr& value);

}  // namespace quern::detail
