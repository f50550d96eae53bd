#pragma once

// Makes the steps whose columns follow from their inputs'.

#include "plan/plan.h"

namespace quern::detail {

Plan read_plan(std::shared_ptr<Source> source);

Plan filter(Plan input, const ExprPtr& condition);
/// Also counts the rows that fail, as left out for `reason`.
Plan counted_filter(Plan input, ExprPtr condition, std::string reason);

Plan project(Plan input, Selected selected);
Plan without_hidden(Plan input);

Plan join(Plan left, Plan right, Join step);
Plan asof_join(Plan left, Plan right, AsofJoin step);
Plan reduce(Plan input, Reduce step);

/// A step whose columns are those of its one input.
Plan passing(Plan input, PlanStep step);

}  // namespace quern::detail
