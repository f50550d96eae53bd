#pragma once

#include <map>
#include <mutex>

#include "expr/expr.h"

namespace quern::detail {

/// The distinct values of some rows that are stored as codes. The code after the last value's
/// stands for null. For many threads.
class Dictionary {
 public:
  explicit Dictionary(Column values) : values_(std::move(values)) {}

  const Column& values() const { return values_; }
  /// Those, and a null.
  ColumnPtr with_null() const;

  /// For each code, the value of a condition that reads only this column of a batch. A null pointer
  /// if some value has none. It is computed once.
  ColumnPtr verdicts(const Expr& condition, std::size_t column) const;

 private:
  Column values_;
  mutable std::mutex mutex_;
  mutable ColumnPtr with_null_;
  mutable std::map<Digest, ColumnPtr> verdicts_;
};

}  // namespace quern::detail
