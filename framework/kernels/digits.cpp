// Plain loops, which the compiler vectorizes for each instruction set.

#include "kernels/digits.h"

#include <array>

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

// A bit must move down by the number of gaps below it. Step s moves those for which that number has
// bit s, so that none lands on another.
void squeeze_digits(std::span<std::uint64_t> digits, std::uint64_t mask) {
  constexpr std::size_t steps = 6;
  std::array<std::uint64_t, steps> moving{};
  std::size_t kept = 0;
  for (std::uint64_t rest = mask; rest != 0; rest &= rest - 1, ++kept) {
    const std::size_t gaps = hwy::Num0BitsBelowLS1Bit_Nonzero64(rest) - kept;
    for (std::size_t step = 0; step < steps; ++step) {
      moving[step] |= std::uint64_t{gaps >> step & 1} << (kept + (gaps >> step << step));
    }
  }
  for (std::uint64_t& digit : digits) {
    std::uint64_t bits = digit & mask;
    for (std::size_t step = 0; step < steps; ++step) {
      bits = (bits & ~moving[step]) | (bits & moving[step]) >> (1U << step);
    }
    digit = bits;
  }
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
HWY_EXPORT(squeeze_digits);
HWY_EXPORT(shift_digits);

DigitRange range_of(std::span<const std::uint64_t> digits) {
  return HWY_DYNAMIC_DISPATCH(find_range)(digits);
}

void squeeze(std::span<std::uint64_t> digits, std::uint64_t mask) {
  HWY_DYNAMIC_DISPATCH(squeeze_digits)(digits, mask);
}

void shift_in(std::span<const std::uint64_t> digits, std::uint64_t least, int dropped, int bits,
              std::uint64_t* words) {
  HWY_DYNAMIC_DISPATCH(shift_digits)(digits, least, dropped, bits, words);
}

}  // namespace quern::detail
#endif
