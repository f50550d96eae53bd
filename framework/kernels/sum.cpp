// Each value is cut into a multiple of a coarse unit and a multiple of a fine one (Rump, Ogita and
// Oishi's error-free extraction). The units leave room for all carries, so both sums are exact in
// any order, and so in any number of lanes.

#include "kernels/sum.h"

#include <bit>
#include <cmath>
#include <optional>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/sum.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int count_bits = 12;  // A sum of parts has 50 bits and a sign, so these fit beside it.

template <class Tag>
HWY_INLINE double greatest_size(Tag tag, std::span<const double> values) {
  const std::size_t lanes = hn::Lanes(tag);
  const auto size_at = [&](std::size_t i) HWY_ATTR { return hn::Abs(hn::LoadU(tag, &values[i])); };
  auto greatest = hn::Zero(tag);
  std::size_t i = 0;
  for (; i + 4 * lanes <= values.size(); i += 4 * lanes) {
    greatest = hn::Max(greatest, hn::Max(hn::Max(size_at(i), size_at(i + lanes)),
                                         hn::Max(size_at(i + 2 * lanes), size_at(i + 3 * lanes))));
  }
  for (; i < values.size(); i += lanes) {
    greatest = hn::Max(greatest, size_at(i));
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

// Nothing for values that are too small or too great.
HWY_INLINE std::optional<PartialSums> pivots_for(std::span<const double> values) {
  const hn::ScalableTag<double> lanes;
  const auto whole = values.first(values.size() / hn::Lanes(lanes) * hn::Lanes(lanes));
  const double greatest =
      std::max(greatest_size(lanes, whole),
               greatest_size(hn::CappedTag<double, 1>(), values.subspan(whole.size())));
  const bool is_in_range = greatest > 0x1p-800 && greatest < 0x1p800;
  if (!is_in_range) {
    return std::nullopt;
  }
  const auto room = static_cast<double>(4 * std::bit_ceil(values.size()));
  const auto binade =
      std::bit_cast<double>(std::bit_cast<std::uint64_t>(greatest) & 0x7FF0'0000'0000'0000);
  return PartialSums{2 * binade * room, 2 * binade * room * 0x1p-52 * room};
}

/// A value's two parts in their units, which are added at once.
using WholeParts [[gnu::vector_size(16)]] = std::int64_t;

// The lowest bits of a coarse part count the rows. Returns whether nothing is lost.
HWY_INLINE bool cut_into_units(const double* HWY_RESTRICT values, std::size_t count,
                               PartialSums pivots, std::int64_t* HWY_RESTRICT parts) {
  // Next to one and a half times a power of two, the bits of doubles count evenly.
  const double coarse_pivot = 1.5 * pivots[0];
  const double fine_pivot = 1.5 * pivots[1];
  std::uint64_t lost = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double coarse = values[i] + coarse_pivot;
    const double rest = values[i] - (coarse - coarse_pivot);
    const double fine = rest + fine_pivot;
    lost |= __builtin_bit_cast(std::uint64_t, rest - (fine - fine_pivot)) << 1;
    parts[2 * i] = (__builtin_bit_cast(std::int64_t, coarse) -
                    __builtin_bit_cast(std::int64_t, coarse_pivot)) *
                       (1 << count_bits) +
                   1;
    parts[2 * i + 1] =
        __builtin_bit_cast(std::int64_t, fine) - __builtin_bit_cast(std::int64_t, fine_pivot);
  }
  return lost == 0;
}

}  // namespace

// Neighbouring rows go to different copies of the sums, so that they need not wait for each other.
bool sum_in_groups(std::span<const double> values, std::span<const std::uint32_t> groups,
                   std::span<PartialSums> parts, std::span<std::int64_t> counts) {
  constexpr std::size_t copies = 4;
  constexpr std::size_t stretch = 256;
  const std::optional<PartialSums> pivots = pivots_for(values);
  if (!pivots || values.size() >> count_bits != 0) {
    return false;
  }
  // NOLINTBEGIN(cppcoreguidelines-pro-type-member-init): each is filled as far as it is used.
  std::array<std::array<WholeParts, copies>, most_summed_groups> sums;
  std::array<WholeParts, stretch> cut;
  // NOLINTEND(cppcoreguidelines-pro-type-member-init)
  std::fill_n(sums.begin(), parts.size(), std::array<WholeParts, copies>{});
  for (std::size_t first = 0; first < values.size(); first += stretch) {
    const std::size_t count = std::min(stretch, values.size() - first);
    if (!cut_into_units(&values[first], count, *pivots, reinterpret_cast<std::int64_t*>(&cut))) {
      return false;
    }
    const std::uint32_t* own = &groups[first];
    std::size_t i = 0;
    for (; i + copies <= count; i += copies) {
      for (std::size_t copy = 0; copy < copies; ++copy) {
        sums[own[i + copy]][copy] += cut[i + copy];
      }
    }
    for (; i < count; ++i) {
      sums[own[i]][0] += cut[i];
    }
  }
  for (std::size_t group = 0; group < parts.size(); ++group) {
    const WholeParts sum = (sums[group][0] + sums[group][1]) + (sums[group][2] + sums[group][3]);
    counts[group] = sum[0] & ((1 << count_bits) - 1);
    parts[group] = {static_cast<double>(sum[0] >> count_bits) * ((*pivots)[0] * 0x1p-52),
                    static_cast<double>(sum[1]) * ((*pivots)[1] * 0x1p-52)};
  }
  return true;
}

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
    const auto low = hn::LoadU(lanes, lows + i);
    const auto error = add_to(high, hn::LoadU(lanes, &values[i]));
    const auto sum = hn::Add(low, error);
    // Less the greater of its terms, a sum is exact, and so shows whether it was rounded.
    if (!hn::AllTrue(lanes,
                     hn::And(hn::Eq(hn::Sub(sum, low), error), hn::Eq(hn::Sub(sum, error), low)))) {
      break;
    }
    hn::StoreU(high, lanes, highs + i);
    hn::StoreU(sum, lanes, lows + i);
  }
  return i;
}

bool sum_in_lanes(std::span<const double> values, PartialSums& parts) {
  const hn::ScalableTag<double> lanes;
  const hn::CappedTag<double, 1> one_lane;
  const auto whole = values.first(values.size() / hn::Lanes(lanes) * hn::Lanes(lanes));
  const auto rest = values.subspan(whole.size());
  const std::optional<PartialSums> pivots = pivots_for(values);
  parts = {};
  return pivots && add_parts(lanes, whole, *pivots, parts) &&
         add_parts(one_lane, rest, *pivots, parts);
}

}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {

HWY_EXPORT(sum_in_lanes);
HWY_EXPORT(add_in_lanes);
HWY_EXPORT(sum_in_groups);

bool sum_groups_exactly(std::span<const double> values, std::span<const std::uint32_t> groups,
                        std::span<PartialSums> parts, std::span<std::int64_t> counts) {
  return HWY_DYNAMIC_DISPATCH(sum_in_groups)(values, groups, parts, counts);
}

std::size_t add_each_exactly(std::span<const double> values, double* highs, double* lows) {
  return HWY_DYNAMIC_DISPATCH(add_in_lanes)(values, highs, lows);
}

bool sum_exactly(std::span<const double> values, PartialSums& parts) {
  return HWY_DYNAMIC_DISPATCH(sum_in_lanes)(values, parts);
}

}  // namespace quern::detail
#endif
