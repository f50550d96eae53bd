#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

#include "quern/detail/storage.h"
#include "quern/schema.h"

namespace quern {

/// The values of one type for a run of rows. A null row holds 0 or empty text.
/// Accessors for another type than the column's throw; rows are not range-checked.
class Column {
 public:
  /// `rows` zeros or empty texts; for Type::Null, nulls.
  explicit Column(Type type = Type::Null, std::size_t rows = 0);

  Type type() const { return type_; }
  std::size_t size() const { return size_; }

  /// False means that no row is null, so a loop can skip `is_null`.
  bool may_have_nulls() const { return nulls_.size() != 0; }
  bool is_null(std::size_t row) const { return may_have_nulls() && nulls_.data()[row] != 0; }

  /// The values of any type but Float64 and Text, in the units that `Type` gives.
  std::span<const std::int64_t> ints() const;
  std::span<std::int64_t> ints();
  std::span<const double> floats() const;
  std::span<double> floats();

  /// Valid until the column changes or goes.
  std::string_view text(std::size_t row) const {
    if (type_ != Type::Text) {
      throw_not(Type::Text);
    }
    return values_.as<detail::TextCell>()[row].view(heap_.data());
  }

  /// Each adds a row. `append_int` is for any type but Float64 and Text, and text is copied.
  void append_null();
  void append_int(std::int64_t value);
  void append_float(double value);
  void append_text(std::string_view value);
  /// Appends `count` rows of `other`, another column of the same type, from `begin`.
  void append(const Column& other, std::size_t begin, std::size_t count);

  /// Makes an existing row null.
  void set_null(std::size_t row);

  /// The memory that the rows take.
  std::size_t bytes() const { return values_.size() + heap_.size() + nulls_.size(); }

 private:
  friend struct detail::Storage;

  [[noreturn]] void throw_not(Type wanted) const;
  void push(const void* value, std::size_t bytes);

  Type type_;
  std::size_t size_ = 0;
  detail::Buffer values_;
  detail::Buffer heap_;   // texts that are too long for their cells
  detail::Buffer nulls_;  // a byte a row, or empty
};

/// Columns do not change once they are shared, so batches pass them on without copying.
using ColumnPtr = std::shared_ptr<const Column>;

/// Gives up `column`, to be shared.
inline ColumnPtr share(Column column) { return std::make_shared<const Column>(std::move(column)); }

}  // namespace quern
