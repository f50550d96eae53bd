#pragma once

// Numbers as people write them: "$1,234.50", "1.234,5 €", "-0,93%", "1 234", "(5.00)", "$1.2B".

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace quern::detail {

struct SpeltNumber {
  /// A minus if need be, and digits, which are to be multiplied by 10 to the `exponent`.
  std::string digits;
  std::int64_t exponent = 0;
  /// Whether it is written as a whole number. A suffix may make it one, as in 1.38M.
  bool looks_whole = true;
  /// The power of 10 that a suffix stands for, which `exponent` includes.
  std::int64_t suffix = 0;
  /// Whether it has a suffix and nothing else shows an amount: 3M is a company and a term too.
  bool may_be_code = false;

  /// Correctly rounded. Empty if it is too large.
  std::optional<double> to_float(std::uint8_t bits = 64) const;
  /// Empty unless it is exactly an int64.
  std::optional<std::int64_t> to_integer() const;
};

/// Reads `text` with '.' or ',' as the decimal mark. Thousands may be set off by the other one, by
/// spaces or by apostrophes, in threes or in the Indian way. Brackets make it negative, and so does
/// a minus after decimals. The suffixes are K, M, B, T, mn, bn and tn, and with a currency also m,
/// b, mm and the like.
std::optional<SpeltNumber> read_number(std::string_view text, char mark);

}  // namespace quern::detail
