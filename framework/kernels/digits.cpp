// Plain loops, which the compiler vectorizes for each instruction set.

#include "kernels/digits.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/digits.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {
namespace {

DigitRange find_range(std::span<const std::uint64_t> digits) {
  const std::uint64_t first = digits[0];
  std::uint64_t least = first;
  std::uint64_t greatest = first;
  std::uint64_t varying = 0;
  for (const std::uint64_t digit : digits) {
    least = HWY_MIN(least, digit);
    greatest = HWY_MAX(greatest, digit);
    varying |= digit ^ first;
  }
  return {least, greatest, varying};
}

void shift_digits(std::span<const std::uint64_t> digits, std::uint64_t least, int dropped, int bits,
                  std::uint64_t* HWY_RESTRICT words) {
  for (std::size_t i = 0; i < digits.size(); ++i) {
    words[i] = words[i] << bits | (digits[i] - least) >> dropped;
  }
}

}  // namespace
}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {

HWY_EXPORT(find_range);
HWY_EXPORT(shift_digits);

DigitRange range_of(std::span<const std::uint64_t> digits) {
  return HWY_DYNAMIC_DISPATCH(find_range)(digits);
}

void shift_in(std::span<const std::uint64_t> digits, std::uint64_t least, int dropped, int bits,
              std::uint64_t* words) {
  HWY_DYNAMIC_DISPATCH(shift_digits)(digits, least, dropped, bits, words);
}

}  // namespace quern::detail
#endif
