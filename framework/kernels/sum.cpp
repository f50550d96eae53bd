// Each value is cut into a multiple of a coarse unit and a multiple of a fine one (Rump, Ogita and
// Oishi's error-free extraction). The units leave room for all carries, so both sums are exact in
// any order, and so in any number of lanes.

#include "kernels/sum.h"

#include <bit>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/sum.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Tag>
HWY_INLINE double greatest_size(Tag tag, std::span<const double> values) {
  auto greatest = hn::Zero(tag);
  for (std::size_t i = 0; i < values.size(); i += hn::Lanes(tag)) {
    greatest = hn::Max(greatest, hn::Abs(hn::LoadU(tag, &values[i])));
  }
  return hn::GetLane(hn::MaxOfLanes(tag, greatest));
}

// Adding and subtracting a pivot rounds a value to the pivot's unit.
template <class Tag>
HWY_INLINE bool add_parts(Tag tag, std::span<const double> values, const PartialSums& pivots,
                          PartialSums& parts) {
  const auto coarse_pivot = hn::Set(tag, pivots[0]);
  const auto fine_pivot = hn::Set(tag, pivots[1]);
  auto coarse_sum = hn::Zero(tag);
  auto fine_sum = hn::Zero(tag);
  auto lost = hn::Zero(tag);
  for (std::size_t i = 0; i < values.size(); i += hn::Lanes(tag)) {
    const auto value = hn::LoadU(tag, &values[i]);
    const auto coarse = hn::Sub(hn::Add(value, coarse_pivot), coarse_pivot);
    const auto rest = hn::Sub(value, coarse);
    const auto fine = hn::Sub(hn::Add(rest, fine_pivot), fine_pivot);
    coarse_sum = hn::Add(coarse_sum, coarse);
    fine_sum = hn::Add(fine_sum, fine);
    lost = hn::Or(lost, hn::Sub(rest, fine));
  }
  parts[0] += hn::GetLane(hn::SumOfLanes(tag, coarse_sum));
  parts[1] += hn::GetLane(hn::SumOfLanes(tag, fine_sum));
  return hn::AllTrue(tag, hn::Eq(lost, hn::Zero(tag)));
}

}  // namespace

// Knuth's TwoSum. Returns the rounding error.
template <class Vector>
HWY_INLINE Vector add_to(Vector& sum, Vector value) {
  const Vector before = sum;
  sum = hn::Add(before, value);
  const Vector part = hn::Sub(sum, before);
  return hn::Add(hn::Sub(before, hn::Sub(sum, part)), hn::Sub(value, part));
}

std::size_t add_in_lanes(std::span<const double> values, double* highs, double* lows) {
  const hn::ScalableTag<double> lanes;
  std::size_t i = 0;
  for (; i + hn::Lanes(lanes) <= values.size(); i += hn::Lanes(lanes)) {
    auto high = hn::LoadU(lanes, highs + i);
    auto low = hn::LoadU(lanes, lows + i);
    const auto lost = add_to(low, add_to(high, hn::LoadU(lanes, &values[i])));
    if (!hn::AllTrue(lanes, hn::Eq(lost, hn::Zero(lanes)))) {
      break;
    }
    hn::StoreU(high, lanes, highs + i);
    hn::StoreU(low, lanes, lows + i);
  }
  return i;
}

bool sum_in_lanes(std::span<const double> values, PartialSums& parts) {
  const hn::ScalableTag<double> lanes;
  const hn::CappedTag<double, 1> one_lane;
  const auto whole = values.first(values.size() / hn::Lanes(lanes) * hn::Lanes(lanes));
  const auto rest = values.subspan(whole.size());
  const double greatest = std::max(greatest_size(lanes, whole), greatest_size(one_lane, rest));
  const bool is_in_range = greatest > 0x1p-800 && greatest < 0x1p800;
  if (!is_in_range) {
    return false;
  }
  const auto room = static_cast<double>(4 * std::bit_ceil(values.size()));
  const auto binade =
      std::bit_cast<double>(std::bit_cast<std::uint64_t>(greatest) & 0x7FF0'0000'0000'0000);
  const PartialSums pivots{2 * binade * room, 2 * binade * room * 0x1p-52 * room};
  parts = {};
  return add_parts(lanes, whole, pivots, parts) && add_parts(one_lane, rest, pivots, parts);
}

}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {

HWY_EXPORT(sum_in_lanes);
HWY_EXPORT(add_in_lanes);

std::size_t add_each_exactly(std::span<const double> values, double* highs, double* lows) {
  return HWY_DYNAMIC_DISPATCH(add_in_lanes)(values, highs, lows);
}

bool sum_exactly(std::span<const double> values, PartialSums& parts) {
  return HWY_DYNAMIC_DISPATCH(sum_in_lanes)(values, parts);
}

}  // namespace quern::detail
#endif
