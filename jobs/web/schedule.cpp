#include "web/schedule.h"

#include <absl/time/civil_time.h>
#include <absl/time/time.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "quern/clock.h"
#include "quern/error.h"

namespace quern::web {
namespace {

// In the order of absl::Weekday.
constexpr auto weekdays =
    std::to_array<std::string_view>({"mon", "tue", "wed", "thu", "fri", "sat", "sun"});

// Abseil would open any path, and "localtime".
std::optional<absl::TimeZone> zone_called(const std::string& name) {
  absl::TimeZone zone;
  const bool is_name = !name.empty() && name[0] >= 'A' && name[0] <= 'Z' &&
                       name.find_first_of(std::string_view(".:\0", 3)) == std::string::npos;
  return is_name && absl::LoadTimeZone(name, &zone) ? std::optional(zone) : std::nullopt;
}

std::optional<absl::CivilMinute> time_of_day(const std::string& text) {
  absl::CivilMinute minute;
  return text.size() == 5 && absl::ParseCivilTime("2000-01-01T" + text, &minute)
             ? std::optional(minute)
             : std::nullopt;
}

// 0 unless it is from a second up to a year.
Seconds seconds_in(const std::string& span) {
  const std::optional<Period> period = parse_period(span);
  const Seconds seconds = period ? period->nanos / 1'000'000'000 : 0;
  return seconds <= Seconds{366} * 86'400 ? seconds : 0;
}

}  // namespace

Seconds now() { return std::time(nullptr); }

bool is_day(const std::string& text) {
  absl::CivilDay day;
  return text.size() == 10 && absl::ParseCivilTime(text, &day) && day.year() > 999;
}

std::vector<Problem> Schedule::problems() const {
  constexpr std::int64_t most_retries = 10;
  const std::string no_span = " is not a span such as 30s, 15m or 6h";
  std::vector<Problem> all;
  const auto expect = [&all](bool holds, const char* field, const std::string& message) {
    if (!holds) {
      all.push_back({field, message});
    }
  };
  expect(at.empty() || time_of_day(at), "at", in_quotes(at) + " is not a time such as 02:30");
  expect(at.empty() || every.empty(), "every",
         "a schedule is daily or every so often, and not both");
  expect(every.empty() || seconds_in(every) != 0, "every", in_quotes(every) + no_span);
  expect(days.empty() || !at.empty(), "days", "weekdays need a time of day");
  for (const std::string& day : days) {
    expect(std::ranges::count(weekdays, day) != 0, "days",
           in_quotes(day) + " is not one of mon to sun");
  }
  expect(zone_called(zone).has_value(), "zone",
         in_quotes(zone) + " is not a zone such as Europe/Paris");
  expect(retries >= 0 && retries <= most_retries, "retries", "there may be from 0 to 10 retries");
  expect(seconds_in(retry_after) != 0, "retry_after", in_quotes(retry_after) + no_span);
  return all;
}

std::optional<Seconds> Schedule::next_after(Seconds moment) const {
  if (const Seconds step = seconds_in(every); step != 0) {
    return (moment / step + 1) * step;
  }
  const std::optional<absl::CivilMinute> time = time_of_day(at);
  if (!time) {
    return std::nullopt;
  }
  const absl::TimeZone own = zone_called(zone).value_or(absl::UTCTimeZone());
  for (absl::CivilDay day = absl::ToCivilDay(absl::FromUnixSeconds(moment), own) - 1;; ++day) {
    const absl::CivilSecond civil(day.year(), day.month(), day.day(), time->hour(), time->minute());
    const Seconds due = absl::ToUnixSeconds(own.At(civil).pre);
    if (due > moment &&
        (days.empty() || std::ranges::count(days, weekdays.at(static_cast<std::size_t>(
                                                      absl::GetWeekday(day)))) != 0)) {
      return due;
    }
  }
}

Seconds Schedule::retry_delay() const { return seconds_in(retry_after); }

std::string Schedule::day_of(Seconds moment) const {
  return absl::FormatCivilTime(absl::ToCivilDay(absl::FromUnixSeconds(moment),
                                                zone_called(zone).value_or(absl::UTCTimeZone())));
}

std::string Schedule::times_text() const {
  return fmt::format("{} {} {} {}", at, fmt::join(days, ","), every, zone);
}

}  // namespace quern::web
