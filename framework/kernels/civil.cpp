// As to_civil, with its divisions as multiplications (after Neri and Schneider).

#include "kernels/civil.h"

#include "columns/calendar.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/civil.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET != HWY_SCALAR
template <CivilPart part>
HWY_INLINE auto part_of(hn::Vec<hn::ScalableTag<std::uint64_t>> days) {
  const hn::ScalableTag<std::uint64_t> u64;
  const hn::ScalableTag<std::uint32_t> u32;
  // The lower 32 bits of each value, times a factor, plus a term.
  const auto line = [&](auto values, std::uint32_t factor, std::uint64_t term) HWY_ATTR {
    return hn::Add(hn::MulEven(hn::BitCast(u32, values), hn::Set(u32, factor)), hn::Set(u64, term));
  };
  // Each rounds (4 * days + 3) / length down, for 400 and for 4 years.
  constexpr std::uint32_t per_era = (std::uint64_t{1} << 46) / 146'097 + 1;
  constexpr std::uint32_t per_four = (std::uint64_t{1} << 40) / 1461 + 1;
  const auto count = hn::Add(days, hn::Set(u64, days_before_1970));
  const auto century = hn::ShiftRight<46>(line(count, 4 * per_era, std::uint64_t{3} * per_era));
  // As if every fourth year had a leap day.
  const auto julian = hn::Sub(hn::Add(count, century), hn::ShiftRight<2>(century));
  if constexpr (part == CivilPart::Year) {
    // The last 59 days of a year from March, or 60, are of the next.
    return hn::ShiftRight<40>(line(julian, 4 * per_four, std::uint64_t{4 * 59 + 4} * per_four));
  } else {
    const auto year = hn::ShiftRight<40>(line(julian, 4 * per_four, std::uint64_t{3} * per_four));
    const auto in_year = hn::Sub(julian, hn::ShiftRight<2>(line(year, 1461, 0)));
    const auto month_and_day = line(in_year, 2141, 197'913);
    if constexpr (part == CivilPart::Day) {
      const auto in_month = hn::And(month_and_day, hn::Set(u64, 0xFFFF));
      return hn::ShiftRight<32>(line(in_month, 0xFFFF'FFFF / 2141 + 1, std::uint64_t{1} << 32));
    } else {
      const auto from_march = hn::BitCast(u32, hn::ShiftRight<16>(month_and_day));  // 3 to 14
      const auto twelve = hn::Set(u32, 12);
      const auto month = hn::BitCast(
          u64, hn::Sub(from_march, hn::IfThenElseZero(hn::Gt(from_march, twelve), twelve)));
      return part == CivilPart::Month ? month : hn::ShiftRight<5>(line(month, 11, 22));
    }
  }
}
#endif

template <CivilPart part>
void take_part(std::span<const std::int64_t> days, std::int64_t* HWY_RESTRICT out) {
  std::size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<std::int64_t> i64;
  for (; i + hn::Lanes(i64) <= days.size(); i += hn::Lanes(i64)) {
    const auto some = hn::BitCast(hn::RebindToUnsigned<decltype(i64)>(), hn::LoadU(i64, &days[i]));
    hn::StoreU(hn::BitCast(i64, part_of<part>(some)), i64, out + i);
  }
#endif
  for (; i < days.size(); ++i) {
    const CivilDate date = to_civil(days[i]);
    if constexpr (part == CivilPart::Quarter) {
      out[i] = (date.month + 2) / 3;
    } else if constexpr (part == CivilPart::Year) {
      out[i] = date.year;
    } else {
      out[i] = part == CivilPart::Month ? date.month : date.day;
    }
  }
}

void take_parts(CivilPart part, std::span<const std::int64_t> days, std::int64_t* out) {
  switch (part) {
    case CivilPart::Year: return take_part<CivilPart::Year>(days, out);
    case CivilPart::Quarter: return take_part<CivilPart::Quarter>(days, out);
    case CivilPart::Month: return take_part<CivilPart::Month>(days, out);
    case CivilPart::Day: return take_part<CivilPart::Day>(days, out);
  }
}

}  // namespace
}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {

HWY_EXPORT(take_parts);

void civil_parts(CivilPart part, std::span<const std::int64_t> days, std::int64_t* out) {
  HWY_DYNAMIC_DISPATCH(take_parts)(part, days, out);
}

}  // namespace quern::detail
#endif
