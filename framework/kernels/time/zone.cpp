#include "kernels/time/zone.h"

#include <string>

namespace quern::detail {
namespace {

// Abseil opens any path that it is given, and "localtime" is the machine's own zone. In a zone's
// name every part starts with a capital, and there is no dot or colon.
bool is_zone_name(std::string_view name) {
  char before = '/';
  for (const char c : name) {
    const bool may_follow = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') ||
                            std::string_view("_+-/").find(c) != std::string_view::npos;
    if ((c < 'A' || c > 'Z') && (before == '/' || !may_follow)) {
      return false;
    }
    before = c;
  }
  return before != '/';
}

}  // namespace

std::optional<absl::TimeZone> load_zone(std::string_view name) {
  absl::TimeZone zone;
  return is_zone_name(name) && absl::LoadTimeZone(std::string(name), &zone) ? std::optional(zone)
                                                                            : std::nullopt;
}

// Abseil carries a large count of seconds into a date year by year, so it gets the fields instead.
absl::CivilSecond civil_second(std::int64_t day, std::int64_t nanos) {
  const CivilDate date = to_civil(day);
  const std::int64_t second = nanos / nanos_per_second;
  return absl::CivilSecond(date.year, date.month, date.day, second / 3600, second / 60 % 60,
                           second % 60);
}

std::int64_t ZoneOffsets::look_up(std::int64_t second) const {
  return zone_.At(absl::FromUnixSeconds(second)).offset * nanos_per_second;
}

// No zone has changed its clock and changed it back within a day.
ZoneOffsets::Day ZoneOffsets::look_up_day(std::int64_t number) const {
  constexpr std::int64_t seconds = nanos_per_day / nanos_per_second;
  const std::int64_t offset = look_up(number * seconds);
  return {number, offset, offset == look_up((number + 1) * seconds - 1)};
}

std::int64_t ZoneOffsets::change_between(std::int64_t before, std::int64_t after) const {
  std::int64_t low = floor_div(before, nanos_per_second);
  std::int64_t high = floor_div(after, nanos_per_second);
  for (const std::int64_t offset = look_up(high); high - low > 1;) {
    const std::int64_t middle = low + (high - low) / 2;
    (look_up(middle) == offset ? high : low) = middle;
  }
  return high * nanos_per_second;
}

}  // namespace quern::detail
