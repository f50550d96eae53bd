#include <algorithm>
#include <charconv>

#include "columns/calendar.h"
#include "columns/names.h"
#include "kernels/time/time_pattern_parts.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

using Compiled = TimePattern::Compiled;
using Form = Compiled::Form;
using Part = Compiled::Part;
using Slot = Compiled::Slot;
using Slots = std::array<std::int64_t, Slot::None + 1>;

/// More than the digits of an int64, or of a readable pattern.
using DigitBuffer = std::array<char, 24>;

// Each `take` consumes the start of `rest`, and says whether it was what it should be.

bool take_digits(std::string_view& rest, const Part& part, std::int64_t& value) {
  const std::size_t most = std::min<std::size_t>(part.most_digits, rest.size());
  std::size_t count = 0;
  std::int64_t number = 0;
  for (; count < most && rest[count] >= '0' && rest[count] <= '9'; ++count) {
    number = 10 * number + (rest[count] - '0');
  }
  value = part.slot == Slot::Fraction ? number * Compiled::decimal_nanos[count] : number;
  rest.remove_prefix(count);
  return count >= part.least_digits;
}

bool take_word(std::string_view& rest, std::string_view word) {
  const bool found = equal_ignoring_case(rest.substr(0, word.size()), word);
  rest.remove_prefix(found ? word.size() : 0);
  return found;
}

bool take_month(std::string_view& rest, std::size_t letters, std::int64_t& month) {
  month = 0;
  for (const std::string_view name : Compiled::month_names) {
    ++month;
    if (take_word(rest, name.substr(0, letters))) {
      return true;
    }
  }
  return false;
}

bool take_offset(std::string_view& rest, std::int64_t& nanos) {
  if (take_word(rest, "Z")) {
    return true;
  }
  static const Part two_digits{.form = Form::Digits, .least_digits = 2, .most_digits = 2};
  const bool is_west = take_word(rest, "-");
  std::int64_t hours = 0;
  std::int64_t minutes = 0;
  if (!(is_west || take_word(rest, "+")) || !take_digits(rest, two_digits, hours)) {
    return false;
  }
  const bool has_minutes =
      take_word(rest, ":") || (!rest.empty() && rest[0] >= '0' && rest[0] <= '9');
  if (has_minutes && !take_digits(rest, two_digits, minutes)) {
    return false;
  }
  nanos = (hours * nanos_per_hour + minutes * nanos_per_minute) * (is_west ? -1 : 1);
  return hours < 24 && minutes < 60;
}

bool take(std::string_view& rest, const Part& part, std::int64_t& value) {
  switch (part.form) {
    case Form::Digits: return take_digits(rest, part, value);
    case Form::ShortMonth: return take_month(rest, 3, value);
    case Form::LongMonth: return take_month(rest, std::string_view::npos, value);
    case Form::AmOrPm:
      value = take_word(rest, "pm") ? 12 : 0;
      return value != 0 || take_word(rest, "am");
    case Form::Zone: return take_offset(rest, value);
    case Form::Literal: break;
  }
  for (const char c : part.literal) {
    if (!rest.starts_with(c)) {
      return false;
    }
    rest.remove_prefix(1);
  }
  return true;
}

bool take_all(const Compiled& pattern, std::string_view rest, Slots& slots) {
  DigitBuffer padded;
  if (!rest.empty() && rest.size() < pattern.padded_digits) {
    padded.fill('0');
    rest.copy(&padded[pattern.padded_digits - rest.size()], rest.size());
    rest = {padded.data(), pattern.padded_digits};
  }
  return std::ranges::all_of(
             pattern.parts, [&](const Part& part) { return take(rest, part, slots[part.slot]); }) &&
         rest.empty();
}

enum class Outcome { Read, Mismatch, NoSuchDate, NoSuchTime, OutOfRange };

Outcome read(const Compiled& pattern, std::string_view text, std::int64_t& value) {
  Slots slots{1970, 1, 1};
  if (!pattern.unreadable.empty() || !take_all(pattern, text, slots)) {
    return Outcome::Mismatch;
  }
  auto [year, month, day, hour, minute, second, fraction, half, offset, unused] = slots;
  if (pattern.has_short_year) {
    year = pattern.first_year + floor_mod(year - pattern.first_year, 100);
  }
  const CivilDate date{static_cast<std::uint32_t>(year), static_cast<std::uint32_t>(month),
                       static_cast<std::uint32_t>(day)};
  if (!exists(date)) {
    return Outcome::NoSuchDate;
  }
  if (pattern.type == Type::Date) {
    value = to_days(date);
    return Outcome::Read;
  }
  if ((pattern.has_12_hours ? hour < 1 || hour > 12 : hour > 23) || minute > 59 || second > 59) {
    return Outcome::NoSuchTime;
  }
  const std::int64_t nanos = (pattern.has_12_hours ? hour % 12 + half : hour) * nanos_per_hour +
                             minute * nanos_per_minute + second * nanos_per_second + fraction;
  const auto timestamp = to_timestamp(to_days(date), nanos - offset);
  value = timestamp.value_or(0);
  return timestamp ? Outcome::Read : Outcome::OutOfRange;
}

}  // namespace

std::optional<std::int64_t> TimePattern::parse(std::string_view text) const {
  std::int64_t value = 0;
  return read(*compiled_, text, value) == Outcome::Read ? std::optional(value) : std::nullopt;
}

std::optional<std::int64_t> TimePattern::parse(std::int64_t number) const {
  DigitBuffer digits;
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  return parse(std::string_view(digits.data(), static_cast<std::size_t>(end - digits.data())));
}

std::int64_t TimePattern::offset_in(std::string_view text) const {
  Slots slots{};
  return type() == Type::Instant && take_all(*compiled_, text, slots) ? slots[Slot::Offset] : 0;
}

std::string TimePattern::why_not(std::string_view text) const {
  std::int64_t value = 0;
  switch (read(*compiled_, text, value)) {
    case Outcome::NoSuchDate: return in_quotes(text) + " is a date that does not exist";
    case Outcome::NoSuchTime: return in_quotes(text) + " has no valid time of day";
    case Outcome::OutOfRange:
      return in_quotes(text) + " is outside the years 1677 to 2262, the range of a timestamp";
    default: return in_quotes(text) + " does not match the pattern " + in_quotes(compiled_->text);
  }
}

}  // namespace quern::detail
