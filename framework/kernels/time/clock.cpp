#include "quern/clock.h"

#include <array>
#include <charconv>

#include "columns/calendar.h"
#include "columns/names.h"
#include "kernels/parse_value.h"
#include "kernels/time/zone.h"

namespace quern {
namespace {

using detail::nanos_per_day;
using detail::nanos_per_hour;
using detail::nanos_per_minute;
using detail::nanos_per_second;

struct Unit {
  std::string_view name;
  Period length;
};

constexpr auto units = std::to_array<Unit>({{"ns", {.nanos = 1}},
                                            {"us", {.nanos = 1'000}},
                                            {"ms", {.nanos = 1'000'000}},
                                            {"s", {.nanos = nanos_per_second}},
                                            {"m", {.nanos = nanos_per_minute}},
                                            {"h", {.nanos = nanos_per_hour}},
                                            {"d", {.nanos = nanos_per_day}},
                                            {"w", {.nanos = 7 * nanos_per_day}},
                                            {"mo", {.months = 1}},
                                            {"y", {.months = 12}}});

}  // namespace

std::optional<Period> parse_period(std::string_view text, std::int64_t least) {
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || count < least) {
    return std::nullopt;
  }
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  for (const Unit& unit : units) {
    Period period;
    if (unit.name == text && !__builtin_mul_overflow(count, unit.length.nanos, &period.nanos) &&
        !__builtin_mul_overflow(count, unit.length.months, &period.months)) {
      return period;
    }
  }
  return std::nullopt;
}

std::optional<Hours> parse_hours(std::string_view text) {
  const std::size_t dash = std::min(text.find('-'), text.size());
  const std::string_view end = detail::trim_spaces(text.substr(std::min(dash + 1, text.size())));
  const auto open = detail::parse_time(detail::trim_spaces(text.substr(0, dash)));
  const auto close = end == "24:00" ? 0 : detail::parse_time(end);
  if (!open || !close) {
    return std::nullopt;
  }
  return Hours{*open, *close - *open + (*close <= *open ? nanos_per_day : 0)};
}

bool Period::is_below_a_day() const { return months == 0 && nanos < nanos_per_day; }

bool is_time_zone(std::string_view name) { return detail::load_zone(name).has_value(); }

}  // namespace quern
