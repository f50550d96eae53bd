#include "expr/interval.h"

#include <array>
#include <cmath>

#include "columns/calendar.h"
#include "columns/names.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

struct UnitName {
  std::array<std::string_view, 3> names;  // each also with an s, but for the last
  Interval length;
};

constexpr auto unit_names = std::to_array<UnitName>({
    {{"millennium", "millennia", ""}, {12'000}},
    {{"century", "centuries", ""}, {1200}},
    {{"decade", "decade", ""}, {120}},
    {{"year", "yr", "y"}, {12}},
    {{"quarter", "quarter", ""}, {3}},
    {{"month", "mon", "mo"}, {1}},
    {{"week", "week", "w"}, {0, 7}},
    {{"day", "day", "d"}, {0, 1}},
    {{"hour", "hr", "h"}, {0, 0, nanos_per_hour}},
    {{"minute", "min", "m"}, {0, 0, nanos_per_minute}},
    {{"second", "sec", "s"}, {0, 0, nanos_per_second}},
    {{"millisecond", "msec", "ms"}, {0, 0, 1'000'000}},
    {{"microsecond", "usec", "us"}, {0, 0, 1'000}},
    {{"nanosecond", "nsec", "ns"}, {0, 0, 1}},
});

// A part of a month is no length, and a part of a day is hours.
bool add_units(Interval& sum, std::string_view digits, const Interval& unit) {
  const std::optional<std::int64_t> whole = parse_integer(digits);
  const std::optional<double> count = parse_float(digits);
  const auto add = [](std::int64_t& total, long double more) {
    const long double result = std::round(more) + static_cast<long double>(total);
    total = std::abs(result) < 0x1p63L ? static_cast<std::int64_t>(result) : 0;
    return std::abs(result) < 0x1p63L;
  };
  if (!count) {
    return false;
  }
  const long double exact = whole ? static_cast<long double>(*whole) : *count;
  const long double months = exact * static_cast<long double>(unit.months);
  const long double days = exact * static_cast<long double>(unit.days);
  return months == std::trunc(months) && add(sum.months, months) &&
         add(sum.days, std::trunc(days)) &&
         add(sum.nanos, (days - std::trunc(days)) * nanos_per_day +
                            exact * static_cast<long double>(unit.nanos));
}

std::string_view take_up_to(std::string_view& text, std::size_t end) {
  const std::string_view part = text.substr(0, end);
  text = trim_spaces(text.substr(part.size()));
  return part;
}

}  // namespace

std::optional<Interval> interval_unit(std::string_view word) {
  const std::string name = lower(word);
  for (const UnitName& unit : unit_names) {
    for (const std::string_view each : {unit.names[0], unit.names[1]}) {
      if (name == each || name == std::string(each) + "s" ||
          (!name.empty() && name == unit.names[2])) {
        return unit.length;
      }
    }
  }
  return std::nullopt;
}

std::optional<Interval> parse_interval(std::string_view text) {
  Interval sum;
  text = trim_spaces(text);
  do {
    if (const std::optional<std::int64_t> time = parse_time(text)) {
      return add_units(sum, std::to_string(*time), {0, 0, 1}) ? std::optional(sum) : std::nullopt;
    }
    const std::string_view digits = take_up_to(text, text.find_first_not_of("+-.0123456789"));
    const auto unit = interval_unit(take_up_to(text, text.find_first_of(" 0123456789")));
    if (!unit || !add_units(sum, digits, *unit)) {
      return std::nullopt;
    }
  } while (!text.empty());
  return sum;
}

}  // namespace quern::detail
