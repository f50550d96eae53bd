#include "kernels/parse_value.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "columns/calendar.h"
#include "columns/names.h"
#include "columns/storage.h"
#include "kernels/cursor.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

std::string_view without_plus(std::string_view text) {
  return text.size() > 1 && text[0] == '+' && text[1] != '-' ? text.substr(1) : text;
}

CivilDate take_date(Cursor& cursor) {
  const std::uint32_t year = cursor.number(4, 4);
  const char separator = cursor.one_of("-/.");
  const std::uint32_t month = cursor.number(1, 2);
  cursor.expect(separator != '\0' && cursor.skip(separator));
  return {year, month, cursor.number(1, 2)};
}

std::optional<std::int64_t> parse_bool(std::string_view text) {
  constexpr auto spellings = std::to_array<std::string_view>({"false", "true", "f", "t", "0", "1"});
  for (std::size_t i = 0; i < spellings.size(); ++i) {
    if (equal_ignoring_case(text, spellings[i])) {
      return i % 2;
    }
  }
  return std::nullopt;
}

std::optional<std::int64_t> parse_as_int(Type type, std::string_view text) {
  switch (type) {
    case Type::Bool: return parse_bool(text);
    case Type::Int64: return parse_integer(text);
    case Type::Time: return parse_time(text);
    default: break;
  }
  const auto moment = parse_moment(text);
  return moment ? moment->as(type) : std::nullopt;
}

template <class Float>
std::optional<double> parse_as(std::string_view text, char decimal_mark) {
  text = without_plus(text);
  Float value = 0;
  const auto [end, error] = fast_float::from_chars_advanced(
      text.data(), text.data() + text.size(), value,
      fast_float::parse_options(fast_float::chars_format::general, decimal_mark));
  // fast_float also takes "inf" and "nan", and turns 1e999 into inf.
  const bool valid =
      error == std::errc() && end == text.data() + text.size() && std::isfinite(value);
  return valid ? std::optional<double>(value) : std::nullopt;
}

bool is_code(std::string_view text) {
  const std::string_view digits = text.substr(text[0] == '-' || text[0] == '+' ? 1 : 0);
  if (digits.empty() || !std::ranges::all_of(digits, is_digit)) {
    return false;
  }
  const auto value = parse_integer(text);
  return !value || (text[0] == '0' && *value != 0);
}

}  // namespace

std::optional<std::int64_t> Moment::as(Type wanted) const {
  if (wanted == Type::Date) {
    return is_midnight() ? std::optional(days) : std::nullopt;
  }
  return widest(type, wanted) == wanted ? to_timestamp(days, nanos) : std::nullopt;
}

std::string_view Moment::why_not(Type wanted) const {
  if (widest(type, wanted) == wanted) {
    return "is outside the years 1677 to 2262, the range of a timestamp";
  }
  if (wanted == Type::Instant) {
    return "has no zone offset, but an instant needs one";
  }
  return type == Type::Instant ? "has a zone offset, where none is expected"
                               : "has a time of day, where a date is expected";
}

std::string_view why_no_moment(std::string_view text) {
  Cursor cursor(text.substr(0, text.find_first_of(" T")));
  if (const CivilDate date = take_date(cursor); cursor.matched_all()) {
    return exists(date) ? "has no valid time of day" : "is a date that does not exist";
  }
  return "is not a date, such as 2024-05-06";
}

bool is_null_word(std::string_view text) {
  constexpr auto words =
      std::to_array<std::string_view>({"", "na", "n/a", "nan", "null", "none", "#n/a", "-"});
  return text.size() <= 4 && (text.empty() || !is_digit(text.back())) &&
         std::ranges::any_of(
             words, [text](std::string_view word) { return equal_ignoring_case(text, word); });
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  text = without_plus(text);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

std::optional<double> parse_float(std::string_view text, char decimal_mark) {
  return parse_as<double>(text, decimal_mark);
}

std::optional<double> parse_float32(std::string_view text, char decimal_mark) {
  return parse_as<float>(text, decimal_mark);
}

bool may_round_twice(double value) {
  constexpr std::uint64_t half = std::uint64_t{1} << 28;
  return (std::bit_cast<std::uint64_t>(value) & (2 * half - 1)) == half ||
         (value != 0 && std::fabs(value) < std::numeric_limits<float>::min());
}

std::optional<std::int64_t> parse_time(std::string_view text) {
  Cursor cursor(text);
  const std::int64_t nanos = cursor.time_of_day();
  return cursor.matched_all() ? std::optional(nanos) : std::nullopt;
}

std::optional<Moment> parse_moment(std::string_view text) {
  Cursor cursor(text);
  const CivilDate date = take_date(cursor);
  if (!exists(date)) {
    return std::nullopt;
  }
  Moment moment{Type::Date, to_days(date), 0};
  if (cursor.one_of(" T") != '\0') {
    moment.type = Type::Timestamp;
    moment.nanos = cursor.time_of_day();
    if (!cursor.at_end()) {
      cursor.skip(' ');
      moment.type = Type::Instant;
      moment.offset = cursor.zone_offset();
      moment.nanos -= moment.offset;
    }
  }
  return cursor.matched_all() ? std::optional(moment) : std::nullopt;
}

Type type_of_value(std::string_view text) {
  if (is_null_word(text)) {
    return Type::Null;
  }
  if (is_code(text)) {
    return Type::Text;
  }
  if (parse_integer(text)) {
    return Type::Int64;
  }
  if (parse_float(text)) {
    return Type::Float64;
  }
  if (const auto moment = parse_moment(text)) {
    return moment->type;
  }
  if (parse_time(text)) {
    return Type::Time;
  }
  return text.size() > 1 && parse_bool(text) ? Type::Bool : Type::Text;
}

Type widest(Type a, Type b) {
  if (a > b) {
    std::swap(a, b);
  }
  const bool second_holds_first = a == b || a == Type::Null ||
                                  (a == Type::Int64 && b == Type::Float64) ||
                                  (a == Type::Date && b == Type::Timestamp);
  return second_holds_first ? b : Type::Text;
}

bool parse_into(Column& column, std::size_t row, std::string_view text, std::uint8_t bits) {
  if (column.type() == Type::Float64) {
    if (const auto value = parse_float(text)) {
      column.floats()[row] = bits == 32 ? parse_float32(text).value_or(*value) : *value;
      return true;
    }
  } else if (const auto value = parse_as_int(column.type(), text)) {
    column.ints()[row] = *value;
    return true;
  }
  column.set_null(row);
  return is_null_word(text);
}

std::string why_not(Type type, std::string_view text) {
  std::string_view reason;
  switch (type) {
    case Type::Bool: reason = "is neither true nor false"; break;
    case Type::Int64:
      reason = parse_float(text) ? "is not a whole number that fits int64" : "is not a number";
      break;
    case Type::Float64: reason = "is not a number"; break;
    case Type::Time: reason = "is not a time of day"; break;
    default: {
      const auto moment = parse_moment(text);
      reason = moment ? moment->why_not(type) : why_no_moment(text);
    }
  }
  return in_quotes(text) + " " + std::string(reason);
}

}  // namespace quern::detail
