// These are plain loops, which the compiler vectorizes once for each instruction set.

#include "kernels/planes.h"

#include <algorithm>
#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/planes.cpp"
#include <hwy/foreach_target.h>  // which must precede highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {
namespace {

// Adding this to an integer's bits, or to a double, converts one under 2^51 to the other.
constexpr double magic = 0x1.8p52;
constexpr auto magic_bits = std::bit_cast<std::uint64_t>(magic);

template <std::size_t Width, class Out, class Convert>
HWY_INLINE void unpack(const Planes& planes, std::span<Out> out, Convert convert) {
  const std::uint8_t* HWY_RESTRICT in = planes.first;
  Out* HWY_RESTRICT values = out.data();
  const std::size_t stride = planes.stride;
  const std::uint64_t sign = planes.is_signed ? std::uint64_t{1} << (8 * Width - 1) : 0;
  for (std::size_t i = 0; i < out.size(); ++i) {
    std::conditional_t<Width == 8, std::uint64_t, std::uint32_t> word = 0;
    for (std::size_t byte = 0; byte < Width; ++byte) {
      word |= static_cast<decltype(word)>(in[byte * stride + i]) << (8 * byte);
    }
    values[i] = convert((word ^ sign) - sign);
  }
}

template <class Out, class Convert>
HWY_INLINE void unpack_any(const Planes& planes, std::span<Out> out, Convert convert) {
  switch (planes.width) {
    case 1: return unpack<1>(planes, out, convert);
    case 2: return unpack<2>(planes, out, convert);
    case 4: return unpack<4>(planes, out, convert);
    default: return unpack<8>(planes, out, convert);
  }
}

}  // namespace

void integers(const Planes& planes, std::int64_t multiplier, std::span<std::int64_t> out) {
  unpack_any(planes, out,
             [](std::uint64_t word) HWY_ATTR { return static_cast<std::int64_t>(word); });
  for (std::int64_t& value : out.first(multiplier != 1 ? out.size() : 0)) {
    value = static_cast<std::int64_t>(static_cast<std::uint64_t>(value) *
                                      static_cast<std::uint64_t>(multiplier));
  }
}

void decimals(const Planes& planes, double divisor, std::span<double> out) {
  unpack_any(planes, out, [divisor](std::uint64_t word) HWY_ATTR {
    return (__builtin_bit_cast(double, word + magic_bits) - magic) / divisor;
  });
}

void pack(std::span<const std::int64_t> values, std::size_t width, std::size_t stride,
          std::uint8_t* out) {
  for (std::size_t byte = 0; byte < width; ++byte) {
    std::uint8_t* HWY_RESTRICT plane = out + byte * stride;
    for (std::size_t i = 0; i < values.size(); ++i) {
      plane[i] = static_cast<std::uint8_t>(static_cast<std::uint64_t>(values[i]) >> (8 * byte));
    }
  }
}

bool scale(std::span<const double> values, double divisor, std::int64_t* HWY_RESTRICT out) {
  constexpr std::uint64_t limit = std::uint64_t{1} << 50;
  std::uint64_t wrong = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double shifted = values[i] * divisor + magic;
    const std::uint64_t whole = __builtin_bit_cast(std::uint64_t, shifted) - magic_bits;
    wrong |= (__builtin_bit_cast(std::uint64_t, (shifted - magic) / divisor) ^
              __builtin_bit_cast(std::uint64_t, values[i])) |
             (whole + limit) / (2 * limit);
    out[i] = static_cast<std::int64_t>(whole);
  }
  return wrong == 0;
}

void unscale(std::span<std::int64_t> values, double divisor) {
  for (std::int64_t& value : values) {
    const double whole =
        __builtin_bit_cast(double, static_cast<std::uint64_t>(value) + magic_bits) - magic;
    value = __builtin_bit_cast(std::int64_t, whole / divisor);
  }
}

}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {

HWY_EXPORT(integers);
HWY_EXPORT(decimals);
HWY_EXPORT(pack);
HWY_EXPORT(scale);
HWY_EXPORT(unscale);

double decimal_scale(std::span<const double> values) {
  std::array<std::int64_t, 16> whole{};
  for (const double scale : {1e2, 1e4, 1e6}) {
    if (scale_decimals(values.first(std::min(values.size(), whole.size())), scale, whole.data())) {
      return scale;
    }
  }
  return 0;
}

void unscale_decimals(std::span<std::int64_t> values, double divisor) {
  HWY_DYNAMIC_DISPATCH(unscale)(values, divisor);
}

void unpack_integers(const Planes& planes, std::int64_t multiplier, std::span<std::int64_t> out) {
  HWY_DYNAMIC_DISPATCH(integers)(planes, multiplier, out);
}

void unpack_decimals(const Planes& planes, double divisor, std::span<double> out) {
  HWY_DYNAMIC_DISPATCH(decimals)(planes, divisor, out);
}

void pack_integers(std::span<const std::int64_t> values, std::size_t width, std::size_t stride,
                   std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(pack)(values, width, stride, out);
}

bool scale_decimals(std::span<const double> values, double divisor, std::int64_t* out) {
  return HWY_DYNAMIC_DISPATCH(scale)(values, divisor, out);
}

}  // namespace quern::detail
#endif
