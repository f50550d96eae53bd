// How a file holds a column: as narrow numbers, with attributes that say what they stand for.
#pragma once

#include <optional>

#include "formats/hdf5/arrays.h"
#include "quern/column.h"

namespace quern::detail {

struct ColumnCode {
  Type type = Type::Null;
  Element element = {};
  std::int64_t multiplier = 1;  ///< turns a stored integer into one of the type
  std::int64_t scale = 1;       ///< divides a stored integer to give a float
  std::optional<std::int64_t> null =
      {};  ///< the integer that stands for null. Stored floats use NaN.
  /// Of text: the values in ascending order, whose places are stored. Then null, if there is one.
  Column dictionary = Column(Type::Text);

  Attributes attributes() const;
  /// Sets all but the element and the dictionary.
  void read(const Attributes& attributes);

  /// `count` values from `first` on, of planes that are `stride` bytes apart.
  Column decode(const std::uint8_t* planes, std::size_t stride, std::size_t count) const;
};

struct CodedColumn {
  ColumnCode code;
  /// Of Type::Int64: the numbers to store, or the bits of floats.
  Column words;
  /// For each chunk, those of its least, greatest, first and last value.
  std::vector<std::int64_t> bounds;
  /// The rows of the least and the greatest value.
  std::array<std::uint32_t, 2> extremes;
};

/// The narrowest code that loses nothing. `values` is not empty.
CodedColumn encode_column(const Column& values, std::size_t chunk_rows);

}  // namespace quern::detail
