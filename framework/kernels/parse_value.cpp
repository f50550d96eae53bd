#include "kernels/parse_value.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "columns/calendar.h"
#include "columns/names.h"
#include "columns/storage.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view without_plus(std::string_view text) {
  return text.size() > 1 && text[0] == '+' && text[1] != '-' ? text.substr(1) : text;
}

/// Consumes text from the left. After a mismatch, what it returns means nothing.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  bool matched_all() const { return matches_ && rest_.empty(); }
  void expect(bool condition) { matches_ = matches_ && condition; }

  bool skip(char c) {
    const bool found = rest_.starts_with(c);
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  /// The next character if it is one of `set`, else 0.
  char one_of(std::string_view set) {
    const auto* const found = std::ranges::find_if(set, [this](char c) { return skip(c); });
    return found == set.end() ? '\0' : *found;
  }

  std::uint32_t number(std::size_t least_digits, std::size_t most_digits) {
    std::uint32_t value = 0;
    std::size_t digits = 0;
    for (; digits < std::min(most_digits, rest_.size()) && is_digit(rest_[digits]); ++digits) {
      value = value * 10 + static_cast<std::uint32_t>(rest_[digits] - '0');
    }
    rest_.remove_prefix(digits);
    expect(digits >= least_digits);
    return value;
  }

  CivilDate date() {
    const std::uint32_t year = number(4, 4);
    const char separator = one_of("-/.");
    const std::uint32_t month = number(1, 2);
    expect(separator != '\0' && skip(separator));
    return {year, month, number(1, 2)};
  }

  std::int64_t time_of_day() {
    const std::int64_t hour = number(1, 2);
    expect(skip(':'));
    const std::int64_t minute = number(2, 2);
    const bool has_seconds = skip(':');
    const std::int64_t second = has_seconds ? number(2, 2) : 0;
    expect(hour < 24 && minute < 60 && second < 60);
    return hour * nanos_per_hour + minute * nanos_per_minute + second * nanos_per_second +
           (has_seconds && skip('.') ? fraction() : 0);
  }

  std::int64_t zone_offset() {
    if (skip('Z')) {
      return 0;
    }
    const char sign = one_of("+-");
    const std::int64_t hours = number(2, 2);
    const std::int64_t minutes = skip(':') || !at_end() ? number(2, 2) : 0;
    expect(sign != '\0' && hours < 24 && minutes < 60);
    return (hours * nanos_per_hour + minutes * nanos_per_minute) * (sign == '-' ? -1 : 1);
  }

 private:
  std::int64_t fraction() {
    const std::size_t before = rest_.size();
    std::int64_t nanos = number(1, 9);
    for (std::size_t digits = before - rest_.size(); digits < 9; ++digits) {
      nanos *= 10;
    }
    return nanos;
  }

  std::string_view rest_;
  bool matches_ = true;
};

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
  if (moment && type == Type::Date && moment->is_midnight()) {
    return moment->days;
  }
  if (!moment || widest(moment->type, type) != type) {
    return std::nullopt;
  }
  return type == Type::Date ? moment->days : to_timestamp(moment->days, moment->nanos);
}

bool is_code(std::string_view text) {
  const std::string_view digits = text.substr(text[0] == '-' || text[0] == '+' ? 1 : 0);
  if (digits.empty() || !std::ranges::all_of(digits, is_digit)) {
    return false;
  }
  const auto value = parse_integer(text);
  return !value || (text[0] == '0' && *value != 0);
}

std::string_view why_not_moment(Type type, std::string_view text) {
  const auto moment = parse_moment(text);
  if (!moment) {
    Cursor cursor(text.substr(0, text.find_first_of(" T")));
    if (const CivilDate date = cursor.date(); cursor.matched_all()) {
      return exists(date) ? "has no valid time of day" : "is a date that does not exist";
    }
    return "is not a year-first date, such as 2024-05-06";
  }
  if (widest(moment->type, type) == type) {
    return "is outside the years 1677 to 2262, the range of a timestamp";
  }
  if (type == Type::Instant) {
    return "has no zone offset, but an instant needs one";
  }
  return moment->type == Type::Instant ? "has a zone offset, where none is expected"
                                       : "has a time of day, where a date is expected";
}

}  // namespace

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

std::optional<double> parse_float(std::string_view text) {
  text = without_plus(text);
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  // fast_float also takes "inf" and "nan", and turns 1e999 into inf.
  const bool valid =
      error == std::errc() && end == text.data() + text.size() && std::isfinite(value);
  return valid ? std::optional(value) : std::nullopt;
}

std::optional<std::int64_t> parse_time(std::string_view text) {
  Cursor cursor(text);
  const std::int64_t nanos = cursor.time_of_day();
  return cursor.matched_all() ? std::optional(nanos) : std::nullopt;
}

std::optional<Moment> parse_moment(std::string_view text) {
  Cursor cursor(text);
  const CivilDate date = cursor.date();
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

bool parse_into(Column& column, std::size_t row, std::string_view text) {
  if (column.type() == Type::Float64) {
    if (const auto value = parse_float(text)) {
      column.floats()[row] = *value;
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
    default: reason = why_not_moment(type, text);
  }
  return in_quotes(text) + " " + std::string(reason);
}

}  // namespace quern::detail
