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
/// The listed columns.
Plan pick(Plan input, const std::vector<std::size_t>& columns);
/// The first `count` columns.
Plan first_columns(Plan input, std::size_t count);

/// Its columns are named by the texts of the keys and by `names`.
Plan aggregation(Plan input, Grouping grouping, const std::vector<std::string>& names);
/// One of each set of equal rows, however many columns they have.
Plan distinct_rows(Plan input);
/// Few enough values for a key, which are equal where all of `values` are, nulls included.
std::vector<ExprPtr> as_key(std::vector<ExprPtr> values);

/// The rows in series of equal `keys`, with one more column that numbers them in each.
Plan numbered_within(Plan input, const std::vector<ExprPtr>& keys);

Plan join(Plan left, Plan right, Join step);
Plan asof_join(Plan left, Plan right, AsofJoin step);
Plan reduce(Plan input, Reduce step);

/// A step whose columns are those of its one input.
Plan passing(Plan input, PlanStep step);

}  // namespace quern::detail
