#pragma once

// Text to values, a column at a time. These kernels take only the plainest spellings, and list the
// other fields in `declined`, in order, for the parsers of parse_value.h. What they store for a
// declined field means nothing.

#include <cstdint>
#include <string_view>

#include "columns/rows.h"

namespace quern::detail {

/// Fields of one block of text. Kernels read up to `field_padding` bytes on both sides of a field.
struct Fields {
  const char* text;
  const std::uint32_t* begins;
  const std::uint32_t* ends;
  std::size_t count;
  char decimal_mark = '.';

  std::string_view operator[](std::size_t i) const {
    return {text + begins[i], ends[i] - begins[i]};
  }
};

constexpr std::size_t field_padding = 24;

/// An optional minus, then up to 16 characters: digits and at most one decimal mark, for a number
/// under 2^53. Correctly rounded.
void convert_decimals(const Fields& fields, double* out, RowList& declined);

/// An optional minus, then up to 16 digits with no leading zero.
void convert_integers(const Fields& fields, std::int64_t* out, RowList& declined);

/// Dates that exist, as yyyy-MM-dd.
void convert_dates(const Fields& fields, std::int64_t* out, RowList& declined);

/// HH:mm:ss, and perhaps a point and up to 9 digits.
void convert_times(const Fields& fields, std::int64_t* out, RowList& declined);

/// Such a date from 1678 to 2261, a space or T, and such a time. For instants, Z or +HH:mm follows.
void convert_moments(const Fields& fields, Type type, std::int64_t* out, RowList& declined);

/// The offsets of such instants, in seconds. It looks at no more of a field than it must.
void convert_offsets(const Fields& fields, std::int64_t* out, RowList& declined);

/// Such instants at midnight on their own clocks, as those dates.
void convert_midnights(const Fields& fields, std::int64_t* out, RowList& declined);

/// ASCII that is not empty, to a text column of `fields.count` rows.
void convert_texts(const Fields& fields, Column& out, RowList& declined);

/// Adds the rows for which `is_special` holds to the list, which stays in order.
template <class Predicate>
void decline_also(RowList& declined, std::size_t count, Predicate is_special) {
  RowList all;
  auto next = declined.begin();
  for (std::uint32_t row = 0; row < count; ++row) {
    const bool was_declined = next != declined.end() && *next == row;
    next += was_declined ? 1 : 0;
    if (was_declined || is_special(row)) {
      all.push_back(row);
    }
  }
  declined = std::move(all);
}

/// The plain twins, for the fields from `first`. They define what every instruction set must give.
namespace scalar {
void convert_decimals(const Fields& fields, std::size_t first, double* out, RowList& declined);
void convert_integers(const Fields& fields, std::size_t first, std::int64_t* out,
                      RowList& declined);
void convert_dates(const Fields& fields, std::size_t first, std::int64_t* out, RowList& declined);
void convert_times(const Fields& fields, std::size_t first, std::int64_t* out, RowList& declined);
}  // namespace scalar

}  // namespace quern::detail
