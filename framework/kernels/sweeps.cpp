#include "kernels/sweeps.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/sweeps.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

std::size_t rising_in_lanes(std::span<const std::uint32_t> numbers, std::uint32_t step) {
  const hn::ScalableTag<std::uint32_t> u32;
  const std::size_t lanes = hn::Lanes(u32);
  const auto stride = hn::Set(u32, step * static_cast<std::uint32_t>(lanes));
  auto expected = hn::Add(hn::Mul(hn::Iota(u32, 0), hn::Set(u32, step)),
                          hn::Set(u32, numbers.empty() ? 0 : numbers[0]));
  std::size_t count = 0;
  for (; count + 4 * lanes <= numbers.size(); count += 4 * lanes) {
    auto differences = hn::Zero(u32);
    for (std::size_t i = 0; i < 4; ++i, expected = hn::Add(expected, stride)) {
      differences =
          hn::Or(differences, hn::Xor(expected, hn::LoadU(u32, &numbers[count + i * lanes])));
    }
    if (!hn::AllTrue(u32, hn::Eq(differences, hn::Zero(u32)))) {
      break;
    }
  }
  while (count < numbers.size() &&
         numbers[count] == numbers[0] + step * static_cast<std::uint32_t>(count)) {
    ++count;
  }
  return count;
}

// The compiler makes vector code of it for each instruction set.
void count_in_lanes(std::span<std::int64_t> counts) {
  for (std::int64_t& count : counts) {
    ++count;
  }
}

std::size_t mark_in_lanes(std::span<const std::int64_t> values, const std::int64_t* starts,
                          std::int64_t place, std::uint64_t* marks) {
  const hn::ScalableTag<std::uint64_t> u64;
  const auto load = [u64](const std::int64_t* from) HWY_ATTR {
    return hn::LoadU(u64, reinterpret_cast<const std::uint64_t*>(from));
  };
  const auto distance = hn::Set(u64, static_cast<std::uint64_t>(place));
  const auto bit = hn::Set(u64, std::uint64_t{1} << place % 64);
  std::size_t i = 0;
  for (; i + hn::Lanes(u64) <= values.size(); i += hn::Lanes(u64)) {
    const auto own = hn::LoadU(u64, marks + i);
    const auto unlike =
        hn::Or(hn::Xor(hn::Sub(load(&values[i]), load(starts + i)), distance), hn::And(own, bit));
    if (!hn::AllTrue(u64, hn::Eq(unlike, hn::Zero(u64)))) {
      break;
    }
    hn::StoreU(hn::Or(own, bit), u64, marks + i);
  }
  return i;
}

}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {

HWY_EXPORT(rising_in_lanes);
HWY_EXPORT(count_in_lanes);
HWY_EXPORT(mark_in_lanes);

std::size_t count_evenly_rising(std::span<const std::uint32_t> numbers, std::uint32_t step) {
  return HWY_DYNAMIC_DISPATCH(rising_in_lanes)(numbers, step);
}

void count_each(std::span<std::int64_t> counts) { HWY_DYNAMIC_DISPATCH(count_in_lanes)(counts); }

std::size_t mark_each(std::span<const std::int64_t> values, const std::int64_t* starts,
                      std::int64_t place, std::uint64_t* marks) {
  return HWY_DYNAMIC_DISPATCH(mark_in_lanes)(values, starts, place, marks);
}

}  // namespace quern::detail
#endif
