#pragma once

#include <absl/time/time.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "columns/calendar.h"

namespace quern::detail {

/// A zone of the system's tz database.
std::optional<absl::TimeZone> load_zone(std::string_view name);

/// The reading of a clock at `nanos` into a day.
absl::CivilSecond civil_second(std::int64_t day, std::int64_t nanos);

/// How far a zone's clock is ahead of UTC. It remembers recent days, so each thread needs its own.
class ZoneOffsets {
 public:
  explicit ZoneOffsets(absl::TimeZone zone) : zone_(zone) {}

  /// In nanoseconds.
  std::int64_t at(std::int64_t instant) {
    const std::int64_t number = floor_div(instant, nanos_per_day);
    Day& day = days_[static_cast<std::size_t>(number & 1)];
    if (day.number != number) {
      day = look_up_day(number);
    }
    return day.is_steady ? day.offset : look_up(floor_div(instant, nanos_per_second));
  }

  /// The instant after `before`, and up to `after`, at which the clock changes. It must do so once.
  std::int64_t change_between(std::int64_t before, std::int64_t after) const;

 private:
  struct Day {
    std::int64_t number = first_day;  // which no instant has
    std::int64_t offset = 0;
    bool is_steady = false;
  };

  Day look_up_day(std::int64_t number) const;
  std::int64_t look_up(std::int64_t second) const;

  absl::TimeZone zone_;
  std::array<Day, 2> days_;
};

}  // namespace quern::detail
