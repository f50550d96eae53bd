// The spellings of periods, hours and zones that expressions take, for a job to check its options.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace quern {

/// A length of time. At least one member is zero: months differ in length.
struct Period {
  std::int64_t nanos = 0;
  std::int64_t months = 0;

  /// Whether it is shorter than 24 hours.
  bool is_below_a_day() const;
};

/// A whole count from `least` up and then ns, us, ms, s, m, h, d, w, mo or y, as in "5m". A day is
/// 24 hours. Empty for any other text, and for a period that does not fit its member.
std::optional<Period> parse_period(std::string_view text, std::int64_t least = 1);

/// A stretch of each day, in nanoseconds. It may run past midnight.
struct Hours {
  std::int64_t open = 0;    ///< since midnight
  std::int64_t length = 0;  ///< up to a whole day
};

/// Two times of day, as in "09:30-16:00". The same time twice is a whole day.
std::optional<Hours> parse_hours(std::string_view text);

/// A stretch of trading. One that runs past midnight is of the day on which it ends.
struct Session {
  std::int64_t day = 0;   ///< as a date
  std::int64_t open = 0;  ///< as a timestamp
  std::int64_t length = 0;
};

/// Dates with their hours, as in "2024-05-06 09:30-11:30, 2024-05-06 13:00-15:00", in the order of
/// time. Throws for any other text, and if two overlap.
std::vector<Session> parse_calendar(std::string_view text);

/// Whether the system's tz database has this zone, such as "America/New_York".
bool is_time_zone(std::string_view name);

}  // namespace quern
