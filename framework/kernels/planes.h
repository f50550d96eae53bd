// Narrow integers as HDF5's shuffle filter lays them out: all first bytes, then all second ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace quern::detail {

struct Planes {
  const std::uint8_t* first;  ///< the lowest byte of the first value
  std::size_t stride;         ///< from one byte of a value to its next
  std::size_t width;          ///< 1, 2, 4 or 8 bytes
  bool is_signed;
};

/// The values, times `multiplier`.
void unpack_integers(const Planes& planes, std::int64_t multiplier, std::span<std::int64_t> out);

/// The values, which are under 2^51 in size, divided by `divisor`.
void unpack_decimals(const Planes& planes, double divisor, std::span<double> out);

/// The low `width` bytes of each value.
void pack_integers(std::span<const std::int64_t> values, std::size_t width, std::size_t stride,
                   std::uint8_t* out);

/// The nearest integers to the values times `divisor`. Returns whether `unpack_decimals` would give
/// back every bit.
bool scale_decimals(std::span<const double> values, double divisor, std::int64_t* out);

/// The least of 100, 10,000 and a million with which that holds for the first few values, or 0.
double decimal_scale(std::span<const double> values);

/// Turns such integers, or any under 2^51 in size, into the bits of their doubles again.
void unscale_decimals(std::span<std::int64_t> values, double divisor);

}  // namespace quern::detail
