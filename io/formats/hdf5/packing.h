#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "formats/hdf5/attributes.h"
#include "formats/hdf5/row_flags.h"
#include "quern/column.h"

namespace quern::detail {

/// What a dataset's attributes say of its values, by the CF conventions: which stored ones stand
/// for none, and how the others are scaled.
class Packing {
 public:
  Packing() = default;
  /// `type` is that of the stored values, and `member` their name in a compound, or empty. Throws
  /// if an attribute makes no sense. Needs the library's lock.
  Packing(hid_t dataset, hid_t type, const std::string& member);

  /// Whether the writer has named a value that stands for none.
  bool has_marks() const { return has_marks_; }
  /// Whether `find_missing` can find anything among numbers.
  bool finds_numbers() const;

  /// As they are stored, or the bits of those that are unsigned.
  Column read_numbers(std::size_t count, const ReadValues& read) const;

  /// The field that `unpack` makes of the stored one.
  Field unpacked(Field stored) const;

  /// Sets `is_missing` for the rows that stand for none.
  void find_missing(const Column& stored, RowFlags& is_missing) const;

  /// The numbers that the stored ones mean. Throws `bad_row` for an integer that does not fit.
  Column unpack(Column stored, const RowFlags& is_missing,
                const std::function<Error(std::size_t, std::string_view)>& bad_row) const;

 private:
  /// Holds any stored number exactly.
  using Exact = long double;

  void read_scaling(hid_t dataset, hid_t type, const std::string& member);
  void read_range(hid_t dataset, const std::string& member);
  Column to_floats(const Column& stored) const;
  Exact as_stored(Exact number) const;
  Exact integer(std::int64_t bits) const;

  bool is_float_ = false;
  std::size_t bytes_ = 0;
  bool is_signed_type_ = false;
  bool is_unsigned_ = false;
  bool has_marks_ = false;
  std::vector<Exact> marks_;
  std::vector<std::string> text_marks_;
  Exact least_ = -HUGE_VALL;
  Exact greatest_ = HUGE_VALL;
  Exact scale_ = 1;
  Exact offset_ = 0;
  /// Of the floats that scaling gives; 0 if it gives none.
  std::uint8_t float_bits_ = 0;
};

}  // namespace quern::detail
