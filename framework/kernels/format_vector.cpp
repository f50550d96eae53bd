// Each lane spells one value. Powers of ten up to 1e22 are exact doubles, so a fused multiply-add
// gives a float's 17 digits and all that follows them with no error, and no wide integer is needed.

#include "kernels/format_vector.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "columns/calendar.h"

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

constexpr std::size_t stretch = 128;
template <class Value>
using Stretch = std::array<Value, stretch>;

// Calls `step` for each vector's first index. The last overlaps the one before, if it would be
// short.
template <class Step>
HWY_INLINE void for_vectors(std::size_t count, Step step) {
  for (std::size_t next = 0; next < count; next += lanes) {
    step(std::min(next, count - lanes));
  }
}

/// Floats on their way to text. One pass would be too long a chain for the CPU to overlap vectors.
struct Spelling {
  void find_magnitudes(const std::uint64_t* values, std::size_t at) {
    const Words bits = hn::LoadU(u64, values + at);
    const Reals size = hn::Abs(hn::BitCast(f64, bits));
    const Reals nonzero = hn::IfThenElse(size == real(0), real(1), size);
    const Magnitude magnitude = magnitude_of(nonzero);
    hn::StoreU(magnitude.scale, f64, &scales[at]);
    hn::StoreU(magnitude.zero_bits, u64, &zero_bits[at]);
    const auto is_ordinary = hn::And(nonzero >= real(1e-4), nonzero < real(1e7));
    hn::StoreU(hn::IfThenElseZero(hn::RebindMask(u64, is_ordinary), magnitude.whole_bits), u64,
               &whole_bits[at]);
  }

  void find_digits(const std::uint64_t* values, std::size_t at) {
    const Reals size = hn::Abs(hn::BitCast(f64, hn::LoadU(u64, values + at)));
    const Halves digits = shortest_digits(size, hn::LoadU(f64, &scales[at]));
    hn::StoreU(digits.upper, f64, &uppers[at]);
    hn::StoreU(digits.lower, f64, &lowers[at]);
  }

  // The digits move to the right, past the zeros in front and, if they follow it, the point.
  void lay_out(std::size_t at) {
    const Halves leading = divide(hn::LoadU(f64, &uppers[at]), 1e8);
    const Words middle = spread(leading.lower);
    const Words last = spread(hn::LoadU(f64, &lowers[at]));
    const Words in_front = hn::LoadU(u64, &zero_bits[at]);
    const Words start = (to_word(leading.upper) | hn::ShiftLeft<8>(middle)) << in_front;
    const Words of_whole = (word(1) << hn::LoadU(u64, &whole_bits[at])) - word(1);
    const Words moved = in_front + word(16);
    hn::StoreU((start & of_whole) | hn::ShiftLeft<8>(hn::AndNot(of_whole, start)), u64,
               &words[0][at]);
    hn::StoreU(middle >> (word(64) - moved) | last << moved, u64, &words[1][at]);
    hn::StoreU(last >> (word(64) - moved), u64, &words[2][at]);
  }

  void measure(const std::uint64_t* values, std::size_t at) {
    const Words whole = hn::ShiftRight<3>(hn::LoadU(u64, &whole_bits[at]));
    const Words used = used_bytes(hn::LoadU(u64, &words[0][at]), hn::LoadU(u64, &words[1][at]),
                                  hn::LoadU(u64, &words[2][at]));
    const auto size = hn::Max(hn::BitCast(u32, used), hn::BitCast(u32, whole));
    const Words sign = hn::ShiftRight<63>(hn::LoadU(u64, values + at));
    hn::StoreU(hn::IfThenZeroElse(whole == word(0), hn::BitCast(u64, size) + sign), u64,
               &sizes[at]);
  }

  Stretch<double> scales;
  Stretch<std::uint64_t> zero_bits;
  Stretch<std::uint64_t> whole_bits;  // 0 for a value that is not ordinary
  Stretch<double> uppers;
  Stretch<double> lowers;
  std::array<Stretch<std::uint64_t>, 3> words;  // the digits, with 0 in the place of the point
  Stretch<std::uint64_t> sizes;
};

HWY_INLINE void write_digits(char* out, std::uint64_t digits) {
  digits += 0x3030'3030'3030'3030;
  std::memcpy(out, &digits, sizeof digits);
}

// These three return whether they have spelt all.
bool spell_floats(const std::uint64_t* values, std::size_t count, ValueText* out) {
  Spelling all;  // NOLINT(cppcoreguidelines-pro-type-member-init): each pass fills its part.
  for_vectors(count, [&](std::size_t at) HWY_ATTR { all.find_magnitudes(values, at); });
  for_vectors(count, [&](std::size_t at) HWY_ATTR { all.find_digits(values, at); });
  for_vectors(count, [&](std::size_t at) HWY_ATTR { all.lay_out(at); });
  for_vectors(count, [&](std::size_t at) HWY_ATTR { all.measure(values, at); });
  for (std::size_t i = 0; i < count; ++i) {
    char* const digits = out[i].bytes.data() + (values[i] >> 63);
    out[i].bytes[0] = '-';
    for (std::size_t part = 0; part < all.words.size(); ++part) {
      write_digits(digits + 8 * part, all.words[part][i]);
    }
    digits[all.whole_bits[i] / 8] = '.';
    out[i].size = static_cast<std::uint8_t>(all.sizes[i]);
  }
  auto is_left_out = hn::FirstN(u64, 0);
  for_vectors(count, [&](std::size_t at) HWY_ATTR {
    is_left_out = hn::Or(is_left_out, hn::LoadU(u64, &all.sizes[at]) == word(0));
  });
  return hn::AllFalse(u64, is_left_out);
}

bool spell_dates(const std::uint64_t* values, std::size_t count, ValueText* out) {
  Stretch<double> numbers;
  for (std::size_t i = 0; i < count; ++i) {
    const CivilDate date = to_civil(static_cast<std::int64_t>(values[i]));
    numbers[i] = static_cast<std::int32_t>(date.year * 10'000 + date.month * 100 + date.day);
  }
  Stretch<std::uint64_t> digits;
  for_vectors(count, [&](std::size_t at) HWY_ATTR {
    hn::StoreU(spread(hn::LoadU(f64, &numbers[at])), u64, &digits[at]);
  });
  for (std::size_t i = 0; i < count; ++i) {
    char* const text = out[i].bytes.data();
    write_digits(text, digits[i]);
    write_digits(text + 5, digits[i] >> 32);
    write_digits(text + 8, digits[i] >> 48);
    text[4] = text[7] = '-';
    out[i].size = 10;
  }
  return true;
}

bool spell_integers(const std::uint64_t* values, std::size_t count, ValueText* out) {
  constexpr std::uint64_t too_long = 100'000'000;
  Stretch<std::uint64_t> digits;
  for_vectors(count, [&](std::size_t at) HWY_ATTR {
    const Words lowest = hn::LoadU(u64, values + at) & word(0x7FF'FFFF);
    const Reals value = hn::BitCast(f64, lowest | hn::BitCast(u64, real(0x1p52))) - real(0x1p52);
    hn::StoreU(spread(value), u64, &digits[at]);
  });
  for (std::size_t i = 0; i < count; ++i) {
    const int zero_bits = __builtin_ctzll(digits[i] | std::uint64_t{1} << 56) & 56;
    write_digits(out[i].bytes.data(), digits[i] >> zero_bits);
    out[i].size = static_cast<std::uint8_t>(values[i] < too_long ? 8 - zero_bits / 8 : 0);
  }
  return std::ranges::max(std::span(values, count)) < too_long;
}

Spelt spell(Type type, std::span<const std::uint64_t> values, ValueText* out) {
  if (values.size() < lanes ||
      (type != Type::Float64 && type != Type::Date && type != Type::Int64)) {
    return Spelt::None;
  }
  const auto spell_some = type == Type::Date    ? spell_dates
                          : type == Type::Int64 ? spell_integers
                                                : spell_floats;
  Spelt spelt = Spelt::All;
  for (std::size_t done = 0; done < values.size(); done += stretch) {
    const std::size_t first = std::min(done, values.size() - lanes);
    const std::size_t count = std::min(values.size() - first, stretch);
    spelt = spell_some(&values[first], count, out + first) ? spelt : Spelt::Some;
  }
  return spelt;
}

#else

Spelt spell(Type /*type*/, std::span<const std::uint64_t> /*values*/, ValueText* /*out*/) {
  return Spelt::None;
}

#endif

}  // namespace
}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {

HWY_EXPORT(spell);

Spelt format_in_vectors(Type type, std::span<const std::uint64_t> values, ValueText* out) {
  return HWY_DYNAMIC_DISPATCH(spell)(type, values, out);
}

}  // namespace quern::detail
#endif
