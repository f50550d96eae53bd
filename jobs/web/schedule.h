#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace quern::web {

/// Since 1970, in UTC.
using Seconds = std::int64_t;

Seconds now();

/// A mistake, and the field of the editor that has it.
struct Problem {
  std::string field;
  std::string message;  ///< marked
};

/// When an import runs by itself: `at` a time of day, `every` so often, or with neither never.
struct Schedule {
  std::string at;                 ///< such as "02:30"
  std::vector<std::string> days;  ///< such as "mon"; none are all
  std::string every;              ///< such as "15m"
  std::string zone = "UTC";
  std::int64_t retries = 0;
  std::string retry_after = "10m";

  /// The other functions need one that has none.
  std::vector<Problem> problems() const;

  /// Its first time after `moment`. A time that the clock skips comes as much later as the clock
  /// jumps, and one that it repeats comes only the first time.
  std::optional<Seconds> next_after(Seconds moment) const;

  Seconds retry_delay() const;

  /// The date in its zone, such as "2024-05-06".
  std::string day_of(Seconds moment) const;

  /// Equal for those that have the same times.
  std::string times_text() const;
};

/// Whether it is a date such as "2024-05-06".
bool is_day(const std::string& text);

}  // namespace quern::web
