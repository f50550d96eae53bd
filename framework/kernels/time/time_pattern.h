#pragma once

// Dates and times in a spelling that the user gives:
//
//   yyyy yy            year             HH H      hour from 0 to 23
//   MM M MMM MMMM      month            hh h a    hour from 1 to 12, and AM or PM
//   dd d               day              mm m ss s minute and second
//   X                  Z or an offset   S...      1 to 9 decimals of a second
//
// A single M, d, H, h, m or s is one or two digits. Names are English, and are read in any case.
// T, text in single quotes and whatever is no ASCII letter stand for themselves; '' is a quote.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "quern/schema.h"

namespace quern::detail {

/// A compiled pattern. Copies share it, and so may threads.
class TimePattern {
 public:
  static constexpr std::uint32_t default_first_year = 1940;

  /// `yy` reads as one of the hundred years from `first_year`. Throws if the pattern is malformed.
  explicit TimePattern(std::string_view pattern, std::uint32_t first_year = default_first_year);

  const std::string& text() const;

  /// What `parse` gives: Date, Time, Timestamp or Instant.
  Type type() const;

  /// Whether it has minutes beside a year or day, but no hour: a slip for the month.
  bool has_lone_minute() const;

  /// Throws unless the pattern settles a value. "dd/MM", for one, can only format.
  void expect_readable() const;

  /// The value in the units of `type()`, for a readable pattern. Allocates nothing. A missing month
  /// or day is the first. Under a pattern of digits alone, a short number is padded with zeros,
  /// unless they would go into `yyyy`: 240506 is not in the year 24.
  std::optional<std::int64_t> parse(std::string_view text) const;
  std::optional<std::int64_t> parse(std::int64_t number) const;

  /// The nanoseconds by which the X of a text that `parse` takes is ahead of UTC.
  std::int64_t offset_in(std::string_view text) const;

  /// Why `parse` refused, such as `"30/02/2024" is a date that does not exist`.
  std::string why_not(std::string_view text) const;

  /// Appends a moment: days since 1970 and nanoseconds since that midnight. X writes Z.
  void format(std::int64_t days, std::int64_t nanos, std::string& out) const;

  struct Compiled;

 private:
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace quern::detail
