#include "quern/clock.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "columns/calendar.h"
#include "columns/names.h"
#include "kernels/parse_value.h"
#include "kernels/time/zone.h"
#include "quern/error.h"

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

std::vector<Session> parse_calendar(std::string_view text) {
  constexpr std::int64_t most_days = std::numeric_limits<std::int64_t>::max() / nanos_per_day - 3;
  std::vector<std::pair<Session, std::string_view>> entries;
  while (!text.empty()) {
    const std::size_t comma = std::min(text.find(','), text.size());
    const std::string_view entry = detail::trim_spaces(text.substr(0, comma));
    text.remove_prefix(std::min(comma + 1, text.size()));
    const std::size_t space = std::min(entry.find(' '), entry.size());
    const auto moment = detail::parse_moment(entry.substr(0, space));
    const auto hours = parse_hours(entry.substr(space));
    if (!moment || moment->type != Type::Date || !hours || std::abs(moment->days) > most_days) {
      throw Error(in_quotes(entry) + " is not a date with its hours",
                  "write it like 2024-05-06 09:30-16:00");
    }
    const std::int64_t first_day = moment->days - (hours->open + hours->length - 1) / nanos_per_day;
    entries.push_back(
        {{moment->days, first_day * nanos_per_day + hours->open, hours->length}, entry});
  }
  std::ranges::stable_sort(entries, {}, [](const auto& entry) { return entry.first.open; });
  std::vector<Session> sessions;
  for (const auto& [session, entry] : entries) {
    if (!sessions.empty() && session.open < sessions.back().open + sessions.back().length) {
      throw Error("the stretches " + in_quotes(entries[sessions.size() - 1].second) + " and " +
                  in_quotes(entry) + " overlap");
    }
    sessions.push_back(session);
  }
  return sessions;
}

bool Period::is_below_a_day() const { return months == 0 && nanos < nanos_per_day; }

bool is_time_zone(std::string_view name) { return detail::load_zone(name).has_value(); }

}  // namespace quern
