#pragma once

// A subquery that uses columns of an outer query is bound with parameters in their places. It then
// runs once for all outer rows: as a join, or for all values of the parameters at once.

#include "plan/plan.h"

namespace quern::detail {

/// The parameters of one subquery.
struct Correlation {
  std::vector<ExprPtr> parameters;
  std::vector<ExprPtr> values;  ///< of the outer rows, one for each

  bool occurs_in(const ExprPtr& value) const;
  bool occurs_in(const Plan& plan) const;

  /// `value` with `others[i]` for parameter i.
  ExprPtr replaced(const ExprPtr& value, const std::vector<ExprPtr>& others) const;

  /// Less those that `plan` does not use.
  Correlation used_by(const Plan& plan) const;
};

/// The rows that `subquery` gives for each value that its parameters have among the `outer` rows,
/// each followed by those values. It may have rows for other values too.
Plan for_all_values(const Plan& subquery, const Correlation& correlation, const Plan& outer);

/// Of an Aggregation with no keys: a grouping of the same by the parameters, which has no rows for
/// values that give it none. They are its keys.
Plan aggregated_by_values(const Plan& aggregation, const Correlation& correlation,
                          const Plan& outer);

/// `rows`, with the aggregates of their group in what `aggregated_by_values` gave: the one whose
/// keys are their `values`. Where there is none, the aggregates are those of no rows.
Plan with_aggregates(const Plan& rows, const std::vector<ExprPtr>& values, const Plan& groups);

}  // namespace quern::detail
