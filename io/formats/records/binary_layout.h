#pragma once

// A binary record: its fields in the schema's order, with no padding.
//
//   bool                       1 byte, 0 or 1
//   int8 ... int64             two's complement; the least value is null, for bool and dates too
//   float32, float64           IEEE 754; the least finite value and NaN are null
//   text                       `width` bytes, up to the first zero; no bytes is null
//   date                       int32, days since 1970
//   time, timestamp, instant   int64, nanoseconds since midnight or since 1970
//   any of those with a format its digits as an int32, or as an int64 if there are more than 10

#include <optional>
#include <vector>

#include "kernels/time/time_pattern.h"
#include "quern/column_spec.h"

namespace quern::detail {

struct BinaryField {
  std::string name;
  StoredType type;
  std::size_t offset;
  std::size_t bytes;
  std::optional<TimePattern> pattern;

  /// What stands for null in a field of integers.
  std::int64_t least() const { return INT64_MIN >> (64 - 8 * bytes); }
};

struct BinaryLayout {
  /// Of the columns that have no formula. Throws a usage Error if they describe no record.
  BinaryLayout(const std::vector<ColumnSpec>& specs, const std::string& byte_order,
               std::uint32_t first_year = TimePattern::default_first_year);

  std::vector<BinaryField> fields;
  std::size_t bytes = 0;
  /// Whether the bytes of a number are in the other order than this machine's.
  bool is_swapped;
};

}  // namespace quern::detail
