#pragma once

// Text to one value, in the plain spellings that `cast` and literals have. Files may have more.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "quern/column.h"

namespace quern::detail {

/// Empty, NA, N/A, NaN, null, None, #N/A or -, in any case: null in any column but one of text.
bool is_null_word(std::string_view text);

std::optional<std::int64_t> parse_integer(std::string_view text);

/// A finite number, correctly rounded.
std::optional<double> parse_float(std::string_view text, char decimal_mark = '.');
/// The same as the nearest float32, which rounding the nearest float64 may miss.
std::optional<double> parse_float32(std::string_view text, char decimal_mark = '.');
/// Whether it may: whether `value` lies halfway between two float32s, or among the tiniest.
bool may_round_twice(double value);

/// H:mm, H:mm:ss or that with up to 9 decimals, as nanoseconds.
std::optional<std::int64_t> parse_time(std::string_view text);

/// A year-first date, and perhaps a time of day, and perhaps Z or an offset.
struct Moment {
  Type type;  ///< Date, Timestamp or Instant
  std::int64_t days;
  std::int64_t nanos;  ///< from that day's start, less the offset
  std::int64_t offset = 0;

  /// On the clock that it was written by. Such a moment can be read as a date.
  bool is_midnight() const { return nanos + offset == 0; }

  /// As a value of that type, if nothing is lost. Otherwise `why_not` tells what would be.
  std::optional<std::int64_t> as(Type wanted) const;
  std::string_view why_not(Type wanted) const;
};
std::optional<Moment> parse_moment(std::string_view text);
/// Such as "is a date that does not exist".
std::string_view why_no_moment(std::string_view text);

/// The narrowest type that holds `text` unbent: Null for a null word, and Text for whole numbers
/// with a leading zero or too long for int64.
Type type_of_value(std::string_view text);

/// Whether it is a whole number whose spelling an int64 would lose, such as 0700.
inline bool is_padded_number(std::string_view text) {
  return type_of_value(text) == Type::Text && parse_integer(text);
}

/// The narrowest type that holds the values of both.
Type widest(Type a, Type b);

/// Sets a row of `column`, whose type is not Text, to the value or null that `text` spells.
/// Returns false, and makes the row null, if it spells neither. A float is rounded to `bits`.
bool parse_into(Column& column, std::size_t row, std::string_view text, std::uint8_t bits = 64);

/// Why `parse_into` refused, such as `"x" is not a number`.
std::string why_not(Type type, std::string_view text);

}  // namespace quern::detail
