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

HWY_INLINE Halves each(std::uint32_t value) { return hn::Set(u32, value); }

// Not 0 where a byte is over its limit.
HWY_INLINE Halves exceeding(Halves values, Halves limits) {
  return hn::BitCast(u32, hn::SaturatedSub(hn::BitCast(bytes, values), hn::BitCast(bytes, limits)));
}

using MonthTable = std::array<std::uint8_t, 16>;

// Both have 0 for what is no month.
alignas(16) constexpr MonthTable month_lengths = {0,  31, 28, 31, 30, 31, 30,
                                                  31, 31, 30, 31, 30, 31};
// The days before a month in a common year are 30 for each month before it, plus this, less 1.
alignas(16) constexpr MonthTable month_leads = {0, 1, 2, 0, 1, 1, 2, 2, 3, 4, 4, 5, 5};

HWY_INLINE Halves of_month(const MonthTable& table, Halves month) {
  return hn::TableLookupBytes(hn::LoadDup128(bytes, table.data()), month);
}

/// Some dates on their way from text. Each function takes a vector of them, from `at`.
struct Dates {
  static constexpr std::size_t most = 128;

  HWY_INLINE void read(const Fields& fields, std::size_t i, std::size_t at) {
    // Four dates are transposed in each 16 bytes of four vectors.
    const auto load = [&](std::size_t date) HWY_ATTR {
      return hn::BitCast(u32, load_sixteens(bytes, fields.text, fields.begins + i + date));
    };
    const auto [a, b, c, d] = std::array{load(0), load(1), load(2), load(3)};
    const Words first_two = hn::ZipLower(u64, a, b);
    const Words last_two = hn::ZipLower(u64, c, d);
    const auto digits_of = [](Words characters, std::uint32_t zeros)
                               HWY_ATTR { return hn::BitCast(u32, characters) ^ each(zeros); };
    const Halves year = digits_of(hn::InterleaveLower(first_two, last_two), 0x3030'3030);
    const Halves month = digits_of(hn::InterleaveUpper(u64, first_two, last_two), 0x2D30'302D);
    const Halves day = digits_of(
        hn::InterleaveLower(hn::ZipUpper(u64, a, b), hn::ZipUpper(u64, c, d)), 0x0000'3030);
    const Halves length = hn::LoadU(u32, fields.ends + i) - hn::LoadU(u32, fields.begins + i);
    hn::Store((length ^ each(10)) | exceeding(year, each(0x0909'0909)) |
                  exceeding(month, each(0x0009'0100)) | exceeding(day, each(0xFFFF'0909)),
              u32, &strays[at]);
    hn::Store(join_bytes(year, 10), u32, &years[at]);
    hn::Store(join_bytes(hn::ShiftRight<8>(month) | hn::ShiftLeft<16>(day), 10), u32,
              &months_and_days[at]);
  }

  /// Adds to `strays` the dates that do not exist.
  HWY_INLINE void count_days(std::size_t at) {
    const Halves zero = hn::Zero(u32);
    const Halves year_parts = hn::Load(u32, &years[at]);
    const Halves month_day = hn::Load(u32, &months_and_days[at]);
    const Halves century = year_parts & each(0xFFFF);
    const Halves month = hn::Min(month_day & each(0xFFFF), each(13));
    const Halves is_leap = hn::VecFromMask(
        u32, (hn::IfThenElse(year_parts == century, century, hn::ShiftRight<16>(year_parts)) &
              each(3)) == zero);
    const Halves month_length =
        of_month(month_lengths, month) - hn::IfThenElseZero(month == each(2), is_leap);
    const Halves day = hn::ShiftRight<16>(month_day);
    const Halves is_unreal = hn::VecFromMask(u32, hn::Or(year_parts == zero, day == zero)) |
                             exceeding(day, month_length);
    hn::Store(hn::Load(u32, &strays[at]) | is_unreal, u32, &strays[at]);
    const Halves year = join_pairs(year_parts, 100);
    const Halves leap_days =
        hn::ShiftRight<2>(year) - century + hn::ShiftRight<2>(century) +
        hn::IfThenElseZero(hn::RebindMask(u32, hn::BitCast(i32, month) < hn::Set(i32, 3)), is_leap);
    // Counted so, 0000-03-01 is day 91.
    const Halves count = join_pairs(year, 365) + leap_days + join_pairs(month_day, 30) +
                         of_month(month_leads, month) - each(days_before_1970 + 91);
    hn::Store(hn::BitCast(i32, count), i32, &days[at]);
  }

  HWY_INLINE void store_days(std::size_t at, std::int64_t* out) const {
    const hn::Half<decltype(i32)> half;
    hn::StoreU(hn::PromoteTo(i64, hn::Load(half, &days[at])), i64, out);
    hn::StoreU(hn::PromoteTo(i64, hn::Load(half, &days[at + hn::Lanes(i64)])), i64,
               out + hn::Lanes(i64));
  }

  // Two numbers of two digits each.
  HWY_ALIGN std::array<std::uint32_t, most> years;
  HWY_ALIGN std::array<std::uint32_t, most> months_and_days;
  HWY_ALIGN std::array<std::uint32_t, most> strays;
  HWY_ALIGN std::array<std::int32_t, most> days;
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
      some.count_days(i);
    }
    for (std::size_t i = 0; i < count; i += hn::Lanes(u32)) {
      some.store_days(i, out + first + i);
      note_declined(u32, hn::Load(u32, &some.strays[i]) != hn::Zero(u32), first + i, declined);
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
