#include "kernels/int_range.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/int_range.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {

// The compiler makes vector code of it for each instruction set, with several vectors under way.
IntRange range_in_lanes(std::span<const std::int64_t> values) {
  constexpr std::size_t lanes = 16;
  std::array<std::int64_t, lanes> least{};
  std::array<std::int64_t, lanes> greatest{};
  least.fill(INT64_MAX);
  greatest.fill(INT64_MIN);
  for (; values.size() >= lanes; values = values.subspan(lanes)) {
#pragma GCC unroll 1  // Unrolled, it would not become vector code.
    for (std::size_t i = 0; i < lanes; ++i) {
      least[i] = values[i] < least[i] ? values[i] : least[i];
      greatest[i] = values[i] > greatest[i] ? values[i] : greatest[i];
    }
  }
  IntRange range{std::ranges::min(least), std::ranges::max(greatest)};
  for (const std::int64_t value : values) {
    range = range.with({value, value});
  }
  return range;
}

}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {

HWY_EXPORT(range_in_lanes);

IntRange range_of_ints(std::span<const std::int64_t> values) {
  return HWY_DYNAMIC_DISPATCH(range_in_lanes)(values);
}

IntRange range_of_ints(const Column& column) {
  const std::span values = column.ints();
  if (!column.may_have_nulls()) {
    return range_of_ints(values);
  }
  IntRange range;
  for (std::size_t row = 0; row < values.size(); ++row) {
    range = column.is_null(row) ? range : range.with({values[row], values[row]});
  }
  return range;
}

}  // namespace quern::detail
#endif
