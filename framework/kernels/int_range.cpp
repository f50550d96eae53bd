#include "kernels/int_range.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/int_range.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {

// The compiler makes vector code of it for each instruction set.
IntRange range_in_lanes(std::span<const std::int64_t> values) {
  std::int64_t least = INT64_MAX;
  std::int64_t greatest = INT64_MIN;
#pragma GCC unroll 4
  for (const std::int64_t value : values) {
    least = value < least ? value : least;
    greatest = value > greatest ? value : greatest;
  }
  return {least, greatest};
}

}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {

HWY_EXPORT(range_in_lanes);

IntRange range_of_ints(const Column& column) {
  const std::span values = column.ints();
  if (!column.may_have_nulls()) {
    return HWY_DYNAMIC_DISPATCH(range_in_lanes)(values);
  }
  IntRange range;
  for (std::size_t row = 0; row < values.size(); ++row) {
    range = column.is_null(row) ? range : range.with({values[row], values[row]});
  }
  return range;
}

}  // namespace quern::detail
#endif
