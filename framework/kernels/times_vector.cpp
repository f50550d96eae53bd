// Each lane converts one date or time of day.

#include "columns/calendar.h"
#include "kernels/convert.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/times_vector.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/field_lanes.h"

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {

#ifdef QUERN_HAS_LANES
namespace {

HWY_INLINE Halves digit_pairs(Halves characters, Halves& strays) {
  const auto digits = hn::BitCast(bytes, characters) ^ hn::Set(bytes, '0');
  strays = strays | hn::BitCast(u32, hn::SaturatedSub(digits, hn::Set(bytes, 9)));
  return hn::BitCast(u32, hn::ShiftRight<8>(hn::BitCast(u16, digits) * hn::Set(u16, 10 * 256 + 1)));
}

}  // namespace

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

#else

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

HWY_EXPORT(dates);
HWY_EXPORT(times_of_day);

void convert_dates(const Fields& fields, std::int64_t* out, RowList& declined) {
  HWY_DYNAMIC_DISPATCH(dates)(fields, out, declined);
}

void convert_times(const Fields& fields, std::int64_t* out, RowList& declined) {
  HWY_DYNAMIC_DISPATCH(times_of_day)(fields, out, declined);
}

}  // namespace quern::detail
#endif
