#pragma once

#include <vector>

#include "connector/consumer.h"
#include "connector/scan.h"
#include "expr/expr.h"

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

  using OnDropped = std::function<void(std::size_t rows)>;

  /// Pushes those of the rows from `begin` up to `end` that pass. A RowError refers to one of
  /// `rows`. `on_dropped` hears how many did not pass, up to that row.
  void push(const LazyRows& rows, std::size_t begin, std::size_t end, Consumer& consumer,
            const Task& task, const OnDropped& on_dropped = {}) const;
  void push(const Batch& batch, Consumer& consumer, const Task& task,
            const OnDropped& on_dropped = {}) const;

 private:
  struct Condition {
    ExprPtr expr;
    std::vector<bool> columns;
  };

  std::vector<Condition> conditions_;
  std::vector<bool> wanted_;
  std::vector<bool> used_;
};

}  // namespace quern::detail
