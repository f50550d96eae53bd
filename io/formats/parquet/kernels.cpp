#include "formats/parquet/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/parquet/kernels.cpp"
#include <hwy/foreach_target.h>  // which must precede highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::parquet::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
HWY_INLINE T nth(const char* in, std::size_t index) {
  T value;
  __builtin_memcpy(&value, in + index * sizeof value, sizeof value);
  return value;
}

template <class T>
HWY_INLINE std::pair<std::int64_t, std::int64_t> widen(const char* HWY_RESTRICT in,
                                                       std::int64_t* HWY_RESTRICT out,
                                                       std::size_t count) {
  T least = nth<T>(in, 0);
  T greatest = least;
  for (std::size_t i = 0; i < count; ++i) {
    const T value = nth<T>(in, i);
    least = value < least ? value : least;
    greatest = value > greatest ? value : greatest;
    out[i] = value;
  }
  return {least, greatest};
}

template <class T>
HWY_INLINE bool widen(const char* HWY_RESTRICT in, double* HWY_RESTRICT out, std::size_t count) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  constexpr std::uint64_t infinity = std::uint64_t{0x7FF} << 52;
  std::uint64_t borrows = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto value = static_cast<double>(nth<T>(in, i));
    borrows |= infinity - (__builtin_bit_cast(std::uint64_t, value) & ~sign);
    out[i] = value;
  }
  return (borrows & sign) != 0;
}

}  // namespace

// A number of up to 25 bits lies within 4 bytes, so a shuffle and a shift put 4 in their lanes.
void unpack(const char* in, unsigned width, std::size_t groups, std::uint32_t* HWY_RESTRICT out) {
  const auto mask = static_cast<std::uint32_t>((std::uint64_t{1} << width) - 1);
#if HWY_TARGET != HWY_SCALAR
  if (width <= 25) {
    const hn::Full128<std::uint32_t> words;
    const hn::Full128<std::uint8_t> bytes;
    std::array<std::uint32_t, 8> picks{};
    std::array<std::uint32_t, 8> shifts{};
    for (unsigned i = 0; i < 8; ++i) {
      const unsigned bit = i * width - i / 4 * (width / 2 * 8);
      picks[i] = 0x03020100 + bit / 8 * 0x01010101;
      shifts[i] = bit % 8;
    }
    const auto four = [&](const char* from, std::size_t lane) HWY_ATTR {
      const auto loaded = hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(from));
      const auto picked = hn::TableLookupBytes(loaded, hn::LoadU(words, &picks[lane]));
      return hn::And(hn::Shr(picked, hn::LoadU(words, &shifts[lane])), hn::Set(words, mask));
    };
    for (; groups != 0; --groups, in += width, out += 8) {
      hn::StoreU(four(in, 0), words, out);
      hn::StoreU(four(in + width / 2, 4), words, out + 4);
    }
  }
#endif
  for (std::size_t i = 0; i < 8 * groups; ++i) {
    out[i] =
        static_cast<std::uint32_t>(nth<std::uint64_t>(in + i * width / 8, 0) >> i * width % 8) &
        mask;
  }
}

std::pair<std::int64_t, std::int64_t> integers(const char* in, std::size_t width, bool is_unsigned,
                                               std::span<std::int64_t> out) {
  if (width == 8) {
    return widen<std::int64_t>(in, out.data(), out.size());
  }
  return is_unsigned ? widen<std::uint32_t>(in, out.data(), out.size())
                     : widen<std::int32_t>(in, out.data(), out.size());
}

bool floats(const char* in, std::size_t width, std::span<double> out) {
  return width == 8 ? widen<double>(in, out.data(), out.size())
                    : widen<float>(in, out.data(), out.size());
}

std::uint32_t greatest(std::span<const std::uint32_t> codes) {
  std::uint32_t most = 0;
  for (const std::uint32_t code : codes) {
    most = code > most ? code : most;
  }
  return most;
}

}  // namespace quern::detail::parquet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail::parquet {

HWY_EXPORT(unpack);
HWY_EXPORT(integers);
HWY_EXPORT(floats);
HWY_EXPORT(greatest);

void unpack_bits(const char* in, unsigned width, std::size_t groups, std::uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(unpack)(in, width, groups, out);
}

std::pair<std::int64_t, std::int64_t> widen_integers(const char* in, std::size_t width,
                                                     bool is_unsigned,
                                                     std::span<std::int64_t> out) {
  return HWY_DYNAMIC_DISPATCH(integers)(in, width, is_unsigned, out);
}

bool widen_floats(const char* in, std::size_t width, std::span<double> out) {
  return HWY_DYNAMIC_DISPATCH(floats)(in, width, out);
}

std::uint32_t greatest_code(std::span<const std::uint32_t> codes) {
  return HWY_DYNAMIC_DISPATCH(greatest)(codes);
}

}  // namespace quern::detail::parquet
#endif
