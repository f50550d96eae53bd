#pragma once

#include "plan/plan.h"

namespace quern::detail {

/// A step's columns, and hidden ones that a later step needs computed.
class WorkingColumns {
 public:
  explicit WorkingColumns(const Schema& input);

  const Schema& schema() const { return schema_; }

  /// The column that holds `value`.
  std::size_t column_for(const ExprPtr& value);
  /// A column that a later step fills.
  std::size_t reserve(std::string name, Type type);

  /// Of each column; a null pointer for one that a later step fills.
  const std::vector<ExprPtr>& values() const { return values_; }

  Plan compute(Plan input) const;

 private:
  Schema schema_;
  std::vector<ExprPtr> values_;
};

}  // namespace quern::detail
