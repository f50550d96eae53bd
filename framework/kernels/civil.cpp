// A plain loop, which the compiler vectorizes for each instruction set.

#include "kernels/civil.h"

#include "columns/calendar.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/civil.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {
namespace {

template <CivilPart part>
void take_part(std::span<const std::int64_t> days, std::int64_t* HWY_RESTRICT out) {
  for (std::size_t i = 0; i < days.size(); ++i) {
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
