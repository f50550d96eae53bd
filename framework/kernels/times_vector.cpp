// Each lane converts one date or time of day.

#include <algorithm>
#include <array>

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

HWY_INLINE Halves each(std::uint32_t value) { return hn::Set(u32, value); }

/// Some dates on their way from text. Each function takes a vector of them, from `at`.
struct Dates {
  static constexpr std::size_t most = 128;

  HWY_INLINE void read(const Fields& fields, std::size_t i, std::size_t at) {
    const auto load = [&](std::size_t quarter) HWY_ATTR {
      return hn::BitCast(
          u32, load_sixteens(bytes, fields.text, fields.begins + i + quarter * hn::Lanes(u32) / 4));
    };
    const auto [a, b, c, d] = std::array{load(0), load(1), load(2), load(3)};
    const Halves first_ends = hn::ConcatEven(u32, b, a);  // yyyy and dd
    const Halves last_ends = hn::ConcatEven(u32, d, c);
    const Halves middle =  // -MM-
        hn::ConcatEven(u32, hn::ConcatOdd(u32, d, c), hn::ConcatOdd(u32, b, a));
    const Halves day = hn::ShiftLeft<16>(hn::ConcatOdd(u32, last_ends, first_ends));
    const Halves length = hn::LoadU(u32, fields.ends + i) - hn::LoadU(u32, fields.begins + i);
    Halves own = (length ^ each(10)) | ((middle & each(0xFF0000FF)) ^ each('-' * 0x01000001));
    hn::Store(digit_pairs(hn::ConcatEven(u32, last_ends, first_ends), own), u32, &years[at]);
    hn::Store(digit_pairs((hn::ShiftRight<8>(middle) & each(0xFFFF)) | day, own), u32,
              &months_and_days[at]);
    hn::Store(own, u32, &strays[at]);
  }

  HWY_INLINE auto are_bad(std::size_t at) const {
    const Halves zero = hn::Zero(u32);
    const Halves one = each(1);
    const auto [century, in_century, month, day] = parts(at);
    const auto is_leap =
        (hn::IfThenElse(in_century == zero, century, in_century) & each(3)) == zero;
    const Halves month_length =
        hn::IfThenElse(month == each(2), each(28) - hn::VecFromMask(u32, is_leap),
                       each(30) + ((month ^ hn::ShiftRight<3>(month)) & one));
    const auto is_real = hn::And(hn::And(day < month_length, month - one < each(12)),
                                 (century | in_century) != zero);
    return hn::Or(hn::Load(u32, &strays[at]) != zero, hn::Not(is_real));
  }

  // As to_days, with its divisions as multiplications.
  HWY_INLINE void store_days(std::size_t at, std::int64_t* out) const {
    const auto [century, in_century, month, day] = parts(at);
    const Halves before_march = hn::VecFromMask(u32, month < each(3));
    const Halves year = century * each(100) + in_century + before_march;
    const Halves centuries = hn::ShiftRight<19>(year * each(5243));
    const Halves month_start =
        hn::ShiftRight<5>((month + (before_march & each(12))) * each(979) - each(2919));
    const Halves days = hn::ShiftRight<2>(year * each(1461)) - centuries +
                        hn::ShiftRight<2>(centuries) + month_start + day - each(days_before_1970);
    const hn::Half<decltype(i32)> half;
    hn::StoreU(hn::PromoteTo(i64, hn::LowerHalf(half, hn::BitCast(i32, days))), i64, out);
    hn::StoreU(hn::PromoteTo(i64, hn::UpperHalf(half, hn::BitCast(i32, days))), i64,
               out + hn::Lanes(i64));
  }

  struct Parts {
    Halves century;
    Halves in_century;
    Halves month;
    Halves day;  // from 0
  };

  HWY_INLINE Parts parts(std::size_t at) const {
    const Halves year = hn::Load(u32, &years[at]);
    const Halves month_day = hn::Load(u32, &months_and_days[at]);
    return {year & each(0xFFFF), hn::ShiftRight<16>(year), month_day & each(0xFFFF),
            hn::ShiftRight<16>(month_day) - each(1)};
  }

  // Two numbers of two digits each.
  HWY_ALIGN std::array<std::uint32_t, most> years;
  HWY_ALIGN std::array<std::uint32_t, most> months_and_days;
  HWY_ALIGN std::array<std::uint32_t, most> strays;
};

}  // namespace

// In three short loops, since a CPU cannot overlap the turns of one long loop.
void dates(const Fields& all, std::int64_t* out, RowList& declined) {
  const Fields fields = all;
  const std::size_t whole = fields.count / hn::Lanes(u32) * hn::Lanes(u32);
  Dates some;  // NOLINT(cppcoreguidelines-pro-type-member-init): each loop fills its part.
  for (std::size_t first = 0; first < whole; first += Dates::most) {
    const std::size_t count = std::min(Dates::most, whole - first);
    for (std::size_t i = 0; i < count; i += hn::Lanes(u32)) {
      some.read(fields, first + i, i);
    }
    for (std::size_t i = 0; i < count; i += hn::Lanes(u32)) {
      note_declined(u32, some.are_bad(i), first + i, declined);
    }
    for (std::size_t i = 0; i < count; i += hn::Lanes(u32)) {
      some.store_days(i, out + first + i);
    }
  }
  scalar::convert_dates(fields, whole, out, declined);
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
