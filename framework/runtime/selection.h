#pragma once

#include <vector>

#include "runtime/guessing_source.h"
#include "runtime/operator.h"

namespace quern::detail {

/// Conditions that must all hold, and the columns wanted of the rows that pass.
///
/// A condition's columns are converted only for the rows that passed those before it. A row whose
/// condition cannot be computed stays, with its fault, in case a later one drops it. So a value in
/// a row that any condition drops is never an error, whatever the order of the conditions.
class Selection {
 public:
  Selection(const std::vector<ExprPtr>& conditions, std::vector<bool> wanted);

  /// Whether the conditions or the consumer use a column.
  bool uses(std::size_t column) const { return used_[column]; }
  const std::vector<bool>& used() const { return used_; }

  /// Pushes the rows that pass, and returns how many did. A RowError refers to one of `rows`.
  std::size_t push(const LazyRows& rows, Consumer& consumer, const Task& task) const;
  std::size_t push(const Batch& batch, Consumer& consumer, const Task& task) const;

 private:
  struct Condition {
    ExprPtr expr;
    std::vector<bool> columns;
  };

  std::vector<Condition> conditions_;
  std::vector<bool> wanted_;
  std::vector<bool> used_;
};

/// The conditions that `condition` joins with `and`; or itself.
std::vector<ExprPtr> conjuncts(const ExprPtr& condition);

}  // namespace quern::detail
