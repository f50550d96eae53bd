// Each lane converts one field. A number's last 8 characters are one 64-bit word, and the 8 before
// them another, which is only loaded when some field of the vector is that long.

#include <array>
#include <bit>

#include "columns/calendar.h"
#include "columns/long_text.h"
#include "kernels/convert.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/convert_vector.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR && !HWY_HAVE_SCALABLE && HWY_TARGET != HWY_SVE_256 && \
    HWY_TARGET != HWY_SVE2_128
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<std::uint8_t> bytes;
constexpr hn::ScalableTag<std::uint16_t> u16;
constexpr hn::ScalableTag<std::uint32_t> u32;
constexpr hn::ScalableTag<std::int32_t> i32;
constexpr hn::ScalableTag<std::uint64_t> u64;
constexpr hn::ScalableTag<std::int64_t> i64;
constexpr hn::ScalableTag<double> f64;
using Words = hn::Vec<decltype(u64)>;
using WordMask = hn::Mask<decltype(u64)>;
using Halves = hn::Vec<decltype(u32)>;

template <class Tag, class Mask>
HWY_INLINE void note_declined(Tag tag, Mask bad, std::size_t first, RowList& declined) {
  if (HWY_LIKELY(hn::AllFalse(tag, bad))) {
    return;
  }
  std::uint64_t lanes = 0;
  hn::StoreMaskBits(tag, bad, reinterpret_cast<std::uint8_t*>(&lanes));
  for (; lanes != 0; lanes &= lanes - 1) {
    declined.push_back(static_cast<std::uint32_t>(first) +
                       static_cast<std::uint32_t>(std::countr_zero(lanes)));
  }
}

HWY_INLINE Words load_offsets(const std::uint32_t* offsets) {
  return hn::PromoteTo(u64, hn::LoadU(hn::Rebind<std::uint32_t, decltype(u64)>(), offsets));
}

HWY_INLINE Words load_words(const char* text, const std::uint32_t* offsets) {
#if HWY_TARGET == HWY_AVX2  // Its gather is slower than this, by far on AMD.
  const auto word = [&](std::size_t lane) HWY_ATTR {
    return hn::Set(u64, bits_at<std::uint64_t>(text + offsets[lane]));
  };
  return hn::ConcatUpperLower(u64, hn::OddEven(word(3), word(2)), hn::OddEven(word(1), word(0)));
#else
  return hn::GatherOffset(u64, reinterpret_cast<const std::uint64_t*>(text),
                          hn::BitCast(i64, load_offsets(offsets)));
#endif
}

// For lanes under 2^32. Few instruction sets have a 64-bit minimum.
HWY_INLINE Words at_most(Words values, std::uint64_t limit) {
  return hn::BitCast(u64, hn::Min(hn::BitCast(u32, values), hn::BitCast(u32, hn::Set(u64, limit))));
}

HWY_INLINE Words times(Words values, std::uint32_t factor) {
  return hn::MulEven(hn::BitCast(u32, values), hn::Set(u32, factor));
}

// Eight digits, a byte each, to their number: pairs, then fours, then all.
HWY_INLINE Words combine_digits(Words digits) {
  const auto pairs = hn::ShiftRight<8>(hn::BitCast(u16, digits) * hn::Set(u16, 10 * 256 + 1));
  const auto fours = hn::ShiftRight<16>(hn::BitCast(u32, pairs) * hn::Set(u32, 100 * 65536 + 1));
  return times(hn::BitCast(u64, fours), 10'000) + hn::ShiftRight<32>(hn::BitCast(u64, fours));
}

// For lanes under 2^52.
HWY_INLINE auto to_doubles(Words values) {
  const auto magic = hn::Set(f64, 0x1p52);
  return hn::BitCast(f64, values | hn::BitCast(u64, magic)) - magic;
}

struct Part {
  Words value;   // of the digits
  Words point;   // 1 in the byte of each point
  Words strays;  // not 0 if a character is neither, or a second point
};

// Reads the last `length` characters, up to 8, of each word.
HWY_INLINE Part read_part(Words word, Words length, char mark) {
  const Words zero = hn::Zero(u64);
  const Words one = hn::Set(u64, 1);
  const Words skipped_bits = hn::ShiftLeft<3>(zero - length) & hn::Set(u64, 63);
  const Words kept = hn::IfThenZeroElse(length == zero, hn::Not(zero) << skipped_bits);
  const auto characters =
      (hn::BitCast(bytes, word) ^ hn::Set(bytes, '0')) & hn::BitCast(bytes, kept);
  const auto is_point = characters == hn::Set(bytes, static_cast<std::uint8_t>(mark ^ '0'));
  const auto digit_bytes = hn::IfThenZeroElse(is_point, characters);
  const Words digits = hn::BitCast(u64, digit_bytes);
  const Words point = hn::BitCast(u64, hn::IfThenElseZero(is_point, hn::Set(bytes, 1)));
  const Words before_point = hn::IfThenZeroElse(point == zero, point - one);
  const Words closed_up =
      hn::AndNot(before_point, digits) | hn::ShiftLeft<8>(digits & before_point);
  const Words over_nine = hn::BitCast(u64, hn::SaturatedSub(digit_bytes, hn::Set(bytes, 9)));
  return {combine_digits(closed_up), point, over_nine | (point & before_point)};
}

struct Number {
  const std::uint32_t* ends;
  Words length;  // less the sign
  Words start;   // the first characters after the sign
  Words last;    // the last 8
  WordMask negative;
  bool is_long;
};

// A gather costs more than all the rest, so short fields get by with one.
HWY_INLINE Number locate_number(const Fields& fields, std::size_t i) {
  const Words begin = load_offsets(fields.begins + i);
  const Words end = load_offsets(fields.ends + i);
  const Words size = end - begin;
  const Words last = load_words(fields.text - 8, fields.ends + i);
  const bool is_long = !hn::AllTrue(u64, at_most(size, 8) == size);
  const Words start = is_long ? load_words(fields.text, fields.begins + i)
                              : last >> (hn::ShiftLeft<3>(hn::Zero(u64) - size) & hn::Set(u64, 63));
  const WordMask negative =
      hn::AndNot(begin == end, (start & hn::Set(u64, 0xFF)) == hn::Set(u64, '-'));
  return {fields.ends + i,
          size + hn::VecFromMask(u64, negative),
          hn::IfThenElse(negative, hn::ShiftRight<8>(start), start),
          last,
          negative,
          is_long};
}

HWY_INLINE Part low_part(const Fields& fields, const Number& number) {
  return read_part(number.last, at_most(number.length, 8), fields.decimal_mark);
}

HWY_INLINE Part high_part(const Fields& fields, const Number& number) {
  Part part =
      read_part(load_words(fields.text - 16, number.ends),
                at_most(number.length, 16) - at_most(number.length, 8), fields.decimal_mark);
  part.strays = part.strays | (number.length - at_most(number.length, 16));
  return part;
}

HWY_INLINE Halves digit_pairs(Halves characters, Halves& strays) {
  const auto digits = hn::BitCast(bytes, characters) ^ hn::Set(bytes, '0');
  strays = strays | hn::BitCast(u32, hn::SaturatedSub(digits, hn::Set(bytes, 9)));
  return hn::BitCast(u32, hn::ShiftRight<8>(hn::BitCast(u16, digits) * hn::Set(u16, 10 * 256 + 1)));
}

}  // namespace

void decimals(const Fields& all, double* out, RowList& declined) {
  const Fields fields = all;
  const Words zero = hn::Zero(u64);
  const auto one = hn::Set(f64, 1.0);
  std::size_t i = 0;
  for (; i + hn::Lanes(u64) <= fields.count; i += hn::Lanes(u64)) {
    const Number number = locate_number(fields, i);
    const Part low = low_part(fields, number);
    const WordMask low_has_point = low.point != zero;
    auto value = to_doubles(low.value);
    // Read as a digit 1, the point gives the power of ten to divide by.
    auto scale = to_doubles(combine_digits(low.point));
    Words strays = low.strays;
    if (number.is_long) {
      const Part high = high_part(fields, number);
      const auto low_range =
          hn::IfThenElse(hn::RebindMask(f64, low_has_point), hn::Set(f64, 1e7), hn::Set(f64, 1e8));
      value = to_doubles(high.value) * low_range + value;
      scale = to_doubles(combine_digits(high.point)) * low_range + scale;
      strays = strays | high.strays | hn::IfThenElseZero(low_has_point, high.point);
      strays = strays | hn::BitCast(u64, hn::VecFromMask(f64, value >= hn::Set(f64, 0x1p53)));
    }
    const Words sign = hn::ShiftLeft<63>(hn::VecFromMask(u64, number.negative));
    hn::StoreU(hn::Or(value / hn::Max(scale, one), hn::BitCast(f64, sign)), f64, out + i);
    const WordMask no_digit = number.length + hn::VecFromMask(u64, low_has_point) == zero;
    note_declined(u64, hn::Or(strays != zero, no_digit), i, declined);
  }
  scalar::convert_decimals(fields, i, out, declined);
}

void integers(const Fields& all, std::int64_t* out, RowList& declined) {
  const Fields fields = all;
  const Words zero = hn::Zero(u64);
  std::size_t i = 0;
  for (; i + hn::Lanes(u64) <= fields.count; i += hn::Lanes(u64)) {
    const Number number = locate_number(fields, i);
    const Part low = low_part(fields, number);
    Words value = low.value;
    Words strays = low.strays | low.point;
    if (number.is_long) {
      const Part high = high_part(fields, number);
      value = times(high.value, 100'000'000) + value;
      strays = strays | high.strays | high.point;
    }
    hn::StoreU(hn::BitCast(i64, hn::IfThenElse(number.negative, zero - value, value)), i64,
               out + i);
    const WordMask leading_zero = hn::And((number.start & hn::Set(u64, 0xFF)) == hn::Set(u64, '0'),
                                          number.length != hn::Set(u64, 1));
    note_declined(u64, hn::Or(hn::Or(strays != zero, number.length == zero), leading_zero), i,
                  declined);
  }
  scalar::convert_integers(fields, i, out, declined);
}

void dates(const Fields& all, std::int64_t* out, RowList& declined) {
  const Fields fields = all;
  const auto set = [](std::uint32_t value) HWY_ATTR { return hn::Set(u32, value); };
  const Halves zero = hn::Zero(u32);
  const Halves one = set(1);
  std::size_t i = 0;
  for (; i + hn::Lanes(u32) <= fields.count; i += hn::Lanes(u32)) {
    const Halves begin = hn::LoadU(u32, fields.begins + i);
    const auto load = [&](std::size_t offset, std::size_t half) HWY_ATTR {
      return hn::BitCast(
          u32, load_words(fields.text + offset, fields.begins + i + half * hn::Lanes(u64)));
    };
    const Halves first_heads = load(0, 0);
    const Halves last_heads = load(0, 1);
    const Halves middle = hn::ConcatOdd(u32, last_heads, first_heads);  // -MM-
    const Halves tail = hn::ConcatOdd(u32, load(2, 1), load(2, 0));     // M-DD
    Halves strays = ((hn::LoadU(u32, fields.ends + i) - begin) ^ set(10)) |
                    ((middle & set(0xFF0000FF)) ^ set('-' * 0x01000001));
    const Halves year_pairs = digit_pairs(hn::ConcatEven(u32, last_heads, first_heads), strays);
    const Halves month_day =
        digit_pairs((hn::ShiftRight<8>(middle) & set(0xFFFF)) | (tail & set(0xFFFF0000)), strays);
    const Halves century = year_pairs & set(0xFFFF);
    const Halves in_century = hn::ShiftRight<16>(year_pairs);
    const Halves month = month_day & set(0xFFFF);
    const Halves day = hn::ShiftRight<16>(month_day) - one;

    const auto is_leap = (hn::IfThenElse(in_century == zero, century, in_century) & set(3)) == zero;
    const Halves month_length =
        hn::IfThenElse(month == set(2), set(28) - hn::VecFromMask(u32, is_leap),
                       set(30) + ((month ^ hn::ShiftRight<3>(month)) & one));
    const auto is_real =
        hn::And(hn::And(day < month_length, month - one < set(12)), year_pairs != zero);
    note_declined(u32, hn::Or(strays != zero, hn::Not(is_real)), i, declined);

    // As to_days, with its divisions as multiplications.
    const Halves before_march = hn::VecFromMask(u32, month < set(3));
    const Halves year = century * set(100) + in_century + before_march;
    const Halves centuries = hn::ShiftRight<19>(year * set(5243));
    const Halves month_start =
        hn::ShiftRight<5>((month + (before_march & set(12))) * set(979) - set(2919));
    const Halves days = hn::ShiftRight<2>(year * set(1461)) - centuries +
                        hn::ShiftRight<2>(centuries) + month_start + day - set(days_before_1970);
    const hn::Half<decltype(i32)> half;
    hn::StoreU(hn::PromoteTo(i64, hn::LowerHalf(half, hn::BitCast(i32, days))), i64, out + i);
    hn::StoreU(hn::PromoteTo(i64, hn::UpperHalf(half, hn::BitCast(i32, days))), i64,
               out + i + hn::Lanes(i64));
  }
  scalar::convert_dates(fields, i, out, declined);
}

void times_of_day(const Fields& all, std::int64_t* out, RowList& declined) {
  const Fields fields = all;
  const auto set = [](std::uint64_t value) HWY_ATTR { return hn::Set(u64, value); };
  const auto above = [](Words values, std::uint64_t limits) HWY_ATTR {
    return hn::BitCast(u64, hn::SaturatedSub(hn::BitCast(bytes, values),
                                             hn::BitCast(bytes, hn::Set(u64, limits))));
  };
  const Words zero = hn::Zero(u64);
  std::size_t i = 0;
  for (; i + hn::Lanes(u64) <= fields.count; i += hn::Lanes(u64)) {
    const std::uint32_t* begins = fields.begins + i;
    const Words length = load_offsets(fields.ends + i) - load_offsets(begins);
    const Words clock = load_words(fields.text, begins) ^ set(0x3030'3A30'303A'3030);  // 00:00:00
    const Words pairs =
        hn::ShiftLeft<3>(clock) + hn::ShiftLeft<1>(clock) + hn::ShiftRight<8>(clock);
    const Words hours = pairs & set(0xFF);
    const Words seconds = times(hours, 3600) + times(hn::ShiftRight<24>(pairs) & set(0xFF), 60) +
                          (hn::ShiftRight<48>(pairs) & set(0xFF));
    Words strays = above(clock, 0x0905'0009'0500'0902) | above(hours, 23) |
                   (at_most(length, 8) ^ set(8)) | (length - at_most(length, 18)) |
                   hn::VecFromMask(u64, length == set(9));
    Words nanos = times(seconds, 1'000'000'000);
    if (!hn::AllTrue(u64, length == set(8))) {
      // The point and 7 digits, and then 2 more. Missing ones count as zeros.
      const auto first_bytes = [&](Words word, Words count) HWY_ATTR {
        return hn::IfThenElse(
            count == set(8), word,
            hn::AndNot(hn::Not(zero) << (hn::ShiftLeft<3>(count) & set(63)), word));
      };
      const Words head =
          first_bytes(load_words(fields.text + 8, begins) ^ set(0x3030'3030'3030'302E),
                      at_most(length, 16) - at_most(length, 8));
      const Words tail = first_bytes(load_words(fields.text + 16, begins) ^ set(0x3030),
                                     at_most(length, 18) - at_most(length, 16));
      strays = strays | above(head, 0x0909'0909'0909'0900) | above(tail, 0x0909);
      nanos = nanos + times(combine_digits(head), 100) + times(tail & set(0xFF), 10) +
              hn::ShiftRight<8>(tail);
    }
    hn::StoreU(hn::BitCast(i64, nanos), i64, out + i);
    note_declined(u64, strays != zero, i, declined);
  }
  scalar::convert_times(fields, i, out, declined);
}

#else  // One lane, or vectors that cannot be members of a struct.

void decimals(const Fields& fields, double* out, RowList& declined) {
  scalar::convert_decimals(fields, 0, out, declined);
}
void integers(const Fields& fields, std::int64_t* out, RowList& declined) {
  scalar::convert_integers(fields, 0, out, declined);
}
void dates(const Fields& fields, std::int64_t* out, RowList& declined) {
  scalar::convert_dates(fields, 0, out, declined);
}

void times_of_day(const Fields& fields, std::int64_t* out, RowList& declined) {
  scalar::convert_times(fields, 0, out, declined);
}

#endif

}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {

HWY_EXPORT(decimals);
HWY_EXPORT(integers);
HWY_EXPORT(dates);
HWY_EXPORT(times_of_day);

void convert_decimals(const Fields& fields, double* out, RowList& declined) {
  HWY_DYNAMIC_DISPATCH(decimals)(fields, out, declined);
}

void convert_integers(const Fields& fields, std::int64_t* out, RowList& declined) {
  HWY_DYNAMIC_DISPATCH(integers)(fields, out, declined);
}

void convert_dates(const Fields& fields, std::int64_t* out, RowList& declined) {
  HWY_DYNAMIC_DISPATCH(dates)(fields, out, declined);
}

void convert_times(const Fields& fields, std::int64_t* out, RowList& declined) {
  HWY_DYNAMIC_DISPATCH(times_of_day)(fields, out, declined);
}

}  // namespace quern::detail
#endif
