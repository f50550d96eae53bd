#pragma once

// What a TimePattern is compiled to. Only its own source files include this.

#include <array>
#include <vector>

#include "kernels/time/time_pattern.h"

namespace quern::detail {

struct TimePattern::Compiled {
  enum Slot : std::uint8_t { Year, Month, Day, Hour, Minute, Second, Fraction, Half, Offset, None };
  enum class Form : std::uint8_t { Digits, Literal, ShortMonth, LongMonth, AmOrPm, Zone };

  struct Part {
    Form form = Form::Literal;
    Slot slot = None;
    char letter = 0;
    std::uint8_t width = 0;  ///< how often the letter stands
    std::uint8_t least_digits = 0;
    std::uint8_t most_digits = 0;
    std::string literal = {};
  };

  static constexpr auto month_names = std::to_array<std::string_view>(
      {"January", "February", "March", "April", "May", "June", "July", "August", "September",
       "October", "November", "December"});

  /// The nanoseconds in a unit of the last of so many decimals.
  static constexpr auto decimal_nanos = std::to_array<std::int64_t>(
      {1'000'000'000, 100'000'000, 10'000'000, 1'000'000, 100'000, 10'000, 1'000, 100, 10, 1});

  std::string text;
  std::uint32_t first_year = 0;
  std::vector<Part> parts = {};
  Type type = Type::Null;
  bool has_short_year = false;
  bool has_12_hours = false;
  std::size_t padded_digits = 0;     ///< to which a short number is padded, if at all
  std::string_view unreadable = {};  ///< why the pattern can only format
};

}  // namespace quern::detail
