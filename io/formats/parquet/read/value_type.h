#pragma once

#include <limits>

#include "expr/expr.h"
#include "formats/parquet/metadata.h"

namespace quern::detail::parquet {

/// How the values of a flat column become quern's.
struct ValueType {
  enum class Kind : std::uint8_t {
    Null,
    Integer,
    Float,
    Half,
    Decimal,
    Text,
    Uuid,
    Interval,
    Int96
  };

  std::string name;
  Physical physical = Physical::Int32;
  /// Of a value's bytes; 0 if it varies.
  std::size_t width = 0;
  bool is_optional = false;

  Kind kind = Kind::Null;
  StoredType type = Type::Null;
  /// Of an Integer, which is any date or time too: it is multiplied, if it lies in the range.
  bool is_unsigned = false;
  std::int64_t multiplier = 1;
  std::int64_t least = std::numeric_limits<std::int64_t>::min();
  std::int64_t greatest = std::numeric_limits<std::int64_t>::max();
  /// Of a Decimal, whose `type` may also be set to text.
  int scale = 0;
  bool must_be_exact = false;

  /// Turns a column of `type` into the input's, if other files make that another.
  ExprPtr conversion = {};
};

/// Of an element with no children. Throws if its annotation does not fit its physical type.
ValueType value_type_of(const SchemaElement& element);

}  // namespace quern::detail::parquet
