#pragma once

// Dates and times as people write them: "01-MAR-2021", "Jan 14, 2020", "3/4/24 9:30 PM".

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "quern/schema.h"

namespace quern::detail {

enum class DateOrder : std::uint8_t { YearFirst, DayFirst, MonthFirst, Unknown };

constexpr std::array date_orders = {DateOrder::YearFirst, DateOrder::DayFirst,
                                    DateOrder::MonthFirst};

struct SpeltMoment {
  Type type = Type::Date;  ///< or Timestamp or Instant
  /// The day under each order, if there is such a date.
  std::array<std::optional<std::int64_t>, date_orders.size()> readings = {};
  /// If not, the spelling shows the order, and all readings are alike.
  bool needs_order = false;
  /// Whether it is nothing but digits, and so a number too.
  bool is_number = false;
  std::int64_t nanos = 0;  ///< since midnight, on the clock that it was written by
  std::int64_t offset = 0;
  /// A name from the tz database, in place of the offset. It lies in the text that was read.
  std::string_view zone = {};

  /// The offset, or the zone's on that day. Empty if its clock shows this time twice or never.
  std::optional<std::int64_t> offset_on(std::int64_t day) const;
  /// Under an unknown order, empty also if the readings differ.
  std::optional<std::int64_t> day(DateOrder order) const;
  bool exists() const { return readings[0] || readings[1] || readings[2]; }
};

/// Empty unless `text` has the shape of a date, perhaps with a time and a zone. The date need not
/// exist. A year of two digits is one of the hundred from `first_year`.
std::optional<SpeltMoment> read_moment(std::string_view text, std::uint32_t first_year);

/// A time of day with colons, and perhaps AM or PM, as nanoseconds.
std::optional<std::int64_t> read_clock(std::string_view text);

/// The time that a number such as 93000 stands for: HHmmss, or HHmmssSSS.
std::optional<std::int64_t> read_digit_clock(std::string_view text, bool has_millis);

/// The nanoseconds since 1970 of a count of seconds, milliseconds, microseconds or nanoseconds, if
/// that is in 1990 to 2100. These years tell the units apart.
std::optional<std::int64_t> read_epoch(std::string_view text);

/// A count of days as a spreadsheet writes it, with the time of day as its fraction.
struct SerialDay {
  std::int64_t number;  ///< 0 for a time alone
  /// The roundest time that is written so.
  std::int64_t nanos;
  /// Whether that is a whole minute or second, to more decimals than chance would explain.
  bool is_on_the_clock;

  /// Since 1970.
  std::int64_t day() const { return number - 25'569; }
  /// Whether it is of 1980 to 2049. Other programs' counts of recent days are smaller or larger.
  bool is_recent() const { return number >= 29'221 && number < 54'789; }
};
std::optional<SerialDay> read_serial_day(std::string_view text);

}  // namespace quern::detail
