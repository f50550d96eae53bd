#pragma once

// The vector loops of decoding. They and the rest of this folder take the machine for
// little-endian.

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace quern::detail::parquet {

/// Kernels may read so many bytes past their input.
constexpr std::size_t page_padding = 32;

/// Groups of 8 numbers of `width` bits, up to 32, each from its lowest bit.
void unpack_bits(const char* in, unsigned width, std::size_t groups, std::uint32_t* out);

/// Integers of 4 or 8 bytes. Returns the least and the greatest, of one or more.
std::pair<std::int64_t, std::int64_t> widen_integers(const char* in, std::size_t width,
                                                     bool is_unsigned, std::span<std::int64_t> out);

/// Floats of 4 or 8 bytes. Returns whether any is NaN.
bool widen_floats(const char* in, std::size_t width, std::span<double> out);

std::uint32_t greatest_code(std::span<const std::uint32_t> codes);

}  // namespace quern::detail::parquet
