#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace quern::detail {

/// A length of time on the calendar. Months are added first.
struct Interval {
  std::int64_t months = 0;
  std::int64_t days = 0;
  std::int64_t nanos = 0;
};

/// The length of a unit such as "day", "Months" or "ms".
std::optional<Interval> interval_unit(std::string_view word);

inline bool is_interval_unit(std::string_view word) { return interval_unit(word).has_value(); }

/// Counts with their units, and perhaps a time, as in "1 year 2 months" or "1 day 02:30".
std::optional<Interval> parse_interval(std::string_view text);

}  // namespace quern::detail
