#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace quern::detail {

/// `digits` over 10 to the `decimals`.
struct ShortestDecimal {
  std::uint64_t digits;  ///< 17 of them, with zeros at the end if need be
  int decimals;
};

/// The decimal with the fewest digits that reads back as `size`, and of those the nearest.
/// For sizes from 1e-4 up to 1e7 that are no power of two.
///
/// Scaled so that neighbouring doubles lie 1 to 10 apart, all that rounds to `size` holds a whole
/// number and at most one multiple of ten (as in Giulietti's Schubfach). At these sizes the
/// scaling is exact in 128 bits, and so needs no table of rounded powers.
inline ShortestDecimal shortest_decimal(double size) {
  __extension__ using Wide = unsigned __int128;
  static constexpr auto powers_of_five = [] {
    std::array<std::uint64_t, 22> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) {
      powers[i] = 5 * powers[i - 1];
    }
    return powers;
  }();
  constexpr std::uint64_t hidden_bit = std::uint64_t{1} << 52;
  const auto bits = std::bit_cast<std::uint64_t>(size);
  const int binary_places = 1075 - static_cast<int>(bits >> 52);
  const int decimals = (binary_places * 315'653 >> 20) + 1;  // times log10(2), rounded up
  const int shift = (binary_places - decimals + 1) & 63;
  const std::uint64_t half_gap = powers_of_five[static_cast<std::size_t>(decimals)];
  const Wide scaled = Wide{2 * ((bits & (hidden_bit - 1)) | hidden_bit)} * half_gap;

  const auto whole = static_cast<std::uint64_t>(scaled >> shift);
  const std::uint64_t one = std::uint64_t{1} << shift;
  const std::uint64_t fraction = static_cast<std::uint64_t>(scaled) & (one - 1);
  const std::uint64_t last_digit = whole % 10;
  const std::uint64_t past_ten = (last_digit << shift) + fraction;
  std::uint64_t digits = whole + (fraction + (whole & 1) > one / 2 ? 1 : 0);
  digits = past_ten < half_gap ? whole - last_digit : digits;
  digits = 10 * one - past_ten < half_gap ? whole - last_digit + 10 : digits;
  const bool is_short = digits < 10'000'000'000'000'000;
  return {is_short ? 10 * digits : digits, decimals + (is_short ? 1 : 0)};
}

}  // namespace quern::detail
