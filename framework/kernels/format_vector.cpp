// Each lane spells one float. Powers of ten up to 1e22 are exact doubles, so a fused multiply-add
// gives a value's 17 digits and all that follows them with no error, and no wide integer is needed.

#include "kernels/format_vector.h"

#include <algorithm>
#include <array>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/format_vector.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {
namespace {

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_BMI2_FMA)

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<std::uint8_t> u8;
constexpr hn::ScalableTag<std::uint16_t> u16;
constexpr hn::ScalableTag<std::uint32_t> u32;
constexpr hn::ScalableTag<std::uint64_t> u64;
constexpr hn::ScalableTag<double> f64;
constexpr std::size_t lanes = hn::MaxLanes(f64);
using Words = hn::Vec<decltype(u64)>;
using Reals = hn::Vec<decltype(f64)>;

HWY_INLINE Words word(std::uint64_t value) { return hn::Set(u64, value); }
HWY_INLINE Reals real(double value) { return hn::Set(f64, value); }

/// Whole numbers, whose value is `upper` times some power of ten, plus `lower`.
struct Halves {
  Reals upper;
  Reals lower;
};

// For whole numbers under 10^9. The half keeps the rounded product clear of a whole number.
HWY_INLINE Halves divide(Reals value, double power) {
  const Reals upper = hn::Floor(hn::MulAdd(value, real(1 / power), real(0.5 / power)));
  return {upper, hn::NegMulAdd(upper, real(power), value)};
}

// For whole numbers under 2^52.
HWY_INLINE Words to_word(Reals value) {
  return hn::BitCast(u64, value + real(0x1p52)) ^ hn::BitCast(u64, real(0x1p52));
}

// The 8 digits of a value under 10^8, a byte each, in the order of writing.
HWY_INLINE Words spread(Reals value) {
  const Halves halves = divide(value, 1e4);
  const auto fours =
      hn::BitCast(u16, to_word(hn::MulAdd(halves.lower, real(0x1p32), halves.upper)));
  const auto hundreds = hn::ShiftRight<3>(hn::MulHigh(fours, hn::Set(u16, 5243)));
  const auto rests = hn::BitCast(u32, fours - hundreds * hn::Set(u16, 100));
  const auto pairs = hundreds | hn::BitCast(u16, hn::ShiftLeft<16>(rests));
  const auto tens = hn::MulHigh(pairs, hn::Set(u16, 6554));
  return hn::BitCast(u64, tens | hn::ShiftLeft<8>(pairs - tens * hn::Set(u16, 10)));
}

struct Magnitude {
  Reals scale;       ///< that gives the value 17 digits before the point
  Words zero_bits;   ///< 8 for each zero in front, as in 0.01
  Words whole_bits;  ///< 8 for each digit before the point
};

// The doubles that stand for 0.1, 0.01 and 0.001 lie just above them, so these tests are exact.
HWY_INLINE Magnitude magnitude_of(Reals size) {
  Magnitude found{real(1e20), word(32), word(8)};
  double scale = 1e20;
  const auto reaches = [&](double power) HWY_ATTR {
    const auto is_reached = size >= real(power);
    found.scale = hn::IfThenElse(is_reached, real(scale /= 10), found.scale);
    return hn::IfThenElseZero(hn::RebindMask(u64, is_reached), word(8));
  };
  for (const double power : {1e-3, 1e-2, 1e-1, 1e0}) {
    found.zero_bits = found.zero_bits - reaches(power);
  }
  for (const double power : {1e1, 1e2, 1e3, 1e4, 1e5, 1e6}) {
    found.whole_bits = found.whole_bits + reaches(power);
  }
  return found;
}

// The first 9 and last 8 digits of the shortest decimal. All that reads back as `size` lies within
// 0.55 to 11.2 of the scaled value. So it has a whole number, and at most one multiple of 100.
HWY_INLINE Halves shortest_digits(Reals size, Reals scale) {
  const Reals rounded = size * scale;
  const Reals upper = hn::Floor(rounded * real(1e-8));  // It may be off by one until the carry.
  const Reals lower = hn::NegMulAdd(upper, real(1e8), rounded);
  const Reals hundred = hn::Round(lower * real(0.01)) * real(100);
  const Reals rest = (lower - hundred) + hn::MulSub(size, scale, rounded);
  const Reals ten = hn::Round(rest / real(10)) * real(10);
  const Reals power_of_two = size & hn::BitCast(f64, word(0x7FF0'0000'0000'0000));
  const Reals half_gap = power_of_two * real(0x1p-53) * scale;
  const Reals nearest = hn::IfThenElse(hn::Abs(rest - ten) < half_gap, ten, hn::Round(rest));
  const Halves carried =
      divide(hundred + hn::IfThenZeroElse(hn::Abs(rest) < half_gap, nearest), 1e8);
  return {upper + carried.upper, carried.lower};
}

// How many bytes there are up to the last that is not 0.
HWY_INLINE Words used_bytes(Words first, Words second, Words third) {
  const auto has_second = second != word(0);
  const auto has_third = third != word(0);
  Words last = hn::IfThenElse(has_third, third, hn::IfThenElse(has_second, second, first));
  last = last | hn::ShiftRight<8>(last);
  last = last | hn::ShiftRight<16>(last);
  last = last | hn::ShiftRight<32>(last);
  return hn::SumsOf8(hn::Min(hn::BitCast(u8, last), hn::Set(u8, 1))) +
         hn::IfThenElse(has_third, word(16), hn::IfThenElseZero(has_second, word(8)));
}

/// A stretch of texts without their signs: three words of each, and its size.
struct Spelt {
  static constexpr std::size_t capacity = 32;

  std::array<std::array<std::uint64_t, capacity>, 3> words;
  std::array<std::uint64_t, capacity> sizes;
};

HWY_INLINE void spell(const std::uint64_t* values, Spelt& out, std::size_t at) {
  const Reals size = hn::Abs(hn::BitCast(f64, hn::LoadU(u64, values)));
  const Reals nonzero = hn::IfThenElse(size == real(0), real(1), size);
  const auto is_ordinary = hn::And(nonzero >= real(1e-4), nonzero < real(1e7));
  const auto [scale, zero_bits, whole_bits] = magnitude_of(nonzero);
  const Halves digits = shortest_digits(size, scale);
  const Halves leading = divide(digits.upper, 1e8);
  const Words middle = spread(leading.lower);
  const Words last = spread(digits.lower);

  // The digits move to the right, past the zeros in front and, if they follow it, the point.
  const Words start = (to_word(leading.upper) | hn::ShiftLeft<8>(middle)) << zero_bits;
  const Words of_whole = (word(1) << whole_bits) - word(1);
  const Words moved = zero_bits + word(16);
  const Words first = (start & of_whole) | hn::ShiftLeft<8>(hn::AndNot(of_whole, start));
  const Words second = middle >> (word(64) - moved) | last << moved;
  const Words third = last >> (word(64) - moved);

  const Words zeros = word(0x3030'3030'3030'3030);
  hn::StoreU(first + zeros - (word('0' - '.') << whole_bits), u64, &out.words[0][at]);
  hn::StoreU(second + zeros, u64, &out.words[1][at]);
  hn::StoreU(third + zeros, u64, &out.words[2][at]);
  const auto sizes = hn::Max(hn::BitCast(u32, used_bytes(first, second, third)),
                             hn::BitCast(u32, hn::ShiftRight<3>(whole_bits)));
  const Words signs = hn::ShiftRight<63>(hn::LoadU(u64, values));
  hn::StoreU(hn::IfThenElseZero(hn::RebindMask(u64, is_ordinary), hn::BitCast(u64, sizes) + signs),
             u64, &out.sizes[at]);
}

// The last stretch, and a stretch's last vector, overlap the one before if they would be short.
bool spell_floats(std::span<const std::uint64_t> values, ValueText* out) {
  if (values.size() < lanes) {
    return false;
  }
  Spelt spelt{};
  for (std::size_t done = 0; done < values.size(); done += Spelt::capacity) {
    const std::size_t first = std::min(done, values.size() - lanes);
    const std::size_t count = std::min(values.size() - first, Spelt::capacity);
    for (std::size_t next = 0; next < count; next += lanes) {
      const std::size_t at = std::min(next, count - lanes);
      spell(&values[first + at], spelt, at);
    }
    for (std::size_t i = 0; i < count; ++i) {
      ValueText& text = out[first + i];
      char* const digits = text.bytes.data() + (values[first + i] >> 63);
      text.bytes[0] = '-';
      for (std::size_t part = 0; part < spelt.words.size(); ++part) {
        std::memcpy(digits + 8 * part, &spelt.words[part][i], 8);
      }
      text.size = static_cast<std::uint8_t>(spelt.sizes[i]);
    }
  }
  return true;
}

#else

bool spell_floats(std::span<const std::uint64_t>, ValueText*) { return false; }

#endif

}  // namespace
}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {

HWY_EXPORT(spell_floats);

bool format_ordinary_floats(std::span<const std::uint64_t> values, ValueText* out) {
  return HWY_DYNAMIC_DISPATCH(spell_floats)(values, out);
}

}  // namespace quern::detail
#endif
