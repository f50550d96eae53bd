#pragma once

#include "api/bind/scope.h"
#include "sql/correlation.h"

namespace quern::detail {

/// A subquery that has been bound, and the ways to join it to the rows of the scope around it.
class Subquery {
 public:
  /// `plan` has only visible columns. Throws if they do not suit its use.
  Subquery(const Syntax& syntax, Plan plan, const Correlation& correlation, Scope& scope);

  ExprPtr value();

  /// Keeps the rows for which an `in` is true, or for which an `exists` has that outcome.
  void filter(bool outcome);

 private:
  /// Of the outer rows' columns, and then the subquery's selected values.
  using Tests = std::function<std::vector<ExprPtr>(const std::vector<ExprPtr>& selected)>;

  ExprPtr compared(std::string_view symbol, const ExprPtr& a, const ExprPtr& b) const;
  std::vector<ExprPtr> equalities(const std::vector<ExprPtr>& selected) const;

  void join_rows(Join::Kind kind, const Tests& tests);
  ExprPtr has_row(const Tests& tests);
  std::vector<ExprPtr> beside(const Plan& aggregation);

  ExprPtr only_value();
  ExprPtr any_of_values();
  ExprPtr any_of_rows();

  const Syntax& syntax_;
  Plan plan_;
  Correlation correlation_;
  Scope& scope_;
  std::vector<ExprPtr> operands_;
};

}  // namespace quern::detail
