#pragma once

// The units of the date and time types, on the proleptic Gregorian calendar.

#include <cstdint>
#include <optional>

namespace quern::detail {

constexpr std::int64_t nanos_per_second = 1'000'000'000;
constexpr std::int64_t nanos_per_minute = 60 * nanos_per_second;
constexpr std::int64_t nanos_per_hour = 60 * nanos_per_minute;
constexpr std::int64_t nanos_per_day = 24 * nanos_per_hour;

constexpr std::int64_t first_day = -719'162;  // 0001-01-01
constexpr std::int64_t last_day = 2'932'896;  // 9999-12-31

/// The arithmetic counts from 0000-03-01, so that a leap day is the last of its year.
constexpr std::uint32_t days_before_1970 = 719'468;

struct CivilDate {
  std::uint32_t year;
  std::uint32_t month;
  std::uint32_t day;
};

constexpr std::uint32_t days_in_month(std::uint32_t year, std::uint32_t month) {
  if (month != 2) {
    return 30 + ((month ^ (month >> 3)) & 1);
  }
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
}

constexpr bool exists(CivilDate date) {
  return date.year >= 1 && date.year <= 9999 && date.month >= 1 && date.month <= 12 &&
         date.day >= 1 && date.day <= days_in_month(date.year, date.month);
}

constexpr std::int64_t to_days(CivilDate date) {
  const std::uint32_t year = date.year - (date.month <= 2 ? 1 : 0);
  const std::uint32_t month = (date.month + 9) % 12;
  const std::uint32_t days =
      365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + date.day - 1;
  return std::int64_t{days} - days_before_1970;
}

constexpr CivilDate to_civil(std::int64_t days) {
  const std::uint32_t quarters = 4 * static_cast<std::uint32_t>(days + days_before_1970) + 3;
  const std::uint32_t in_century = (quarters % 146'097) | 3;
  const std::uint32_t year = quarters / 146'097 * 100 + in_century / 1461;
  const std::uint32_t in_year = in_century % 1461 / 4;
  const std::uint32_t month = (5 * in_year + 2) / 153;
  const std::uint32_t day = in_year - (153 * month + 2) / 5 + 1;
  return month < 10 ? CivilDate{year, month + 3, day} : CivilDate{year + 1, month - 9, day};
}

/// Division that rounds down, for a positive divisor.
constexpr std::int64_t floor_div(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr std::int64_t floor_mod(std::int64_t value, std::int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

/// Empty outside the years 1677 to 2262, which is as far as 64 bits of nanoseconds reach.
constexpr std::optional<std::int64_t> to_timestamp(std::int64_t days, std::int64_t nanos) {
  __extension__ using Wide = __int128;  // The start of the first day is itself out of range.
  const Wide total = Wide{days} * nanos_per_day + nanos;
  const auto narrow = static_cast<std::int64_t>(total);
  return narrow == total ? std::optional(narrow) : std::nullopt;
}

}  // namespace quern::detail
