#pragma once

// The passes that a sort makes over its keys' digits.

#include <cstdint>
#include <span>

namespace quern::detail {

struct DigitRange {
  std::uint64_t least;
  std::uint64_t greatest;
  std::uint64_t varying;  ///< the bits that are not the same in all
};

/// Of one digit or more.
DigitRange range_of(std::span<const std::uint64_t> digits);

/// Keeps only the bits of `mask`, moved together at the low end. Digits that differ in no others
/// stay in order.
void squeeze(std::span<std::uint64_t> digits, std::uint64_t mask);

/// Shifts `bits` more bits into each word: its digit less `least`, without the `dropped` last bits.
void shift_in(std::span<const std::uint64_t> digits, std::uint64_t least, int dropped, int bits,
              std::uint64_t* words);

}  // namespace quern::detail
