#include "kernels/pairs/panels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pairs/panels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Four series of one panel by two vectors of the other, which keeps eight sums in registers.
PanelSquare multiply(std::span<const PanelRow> a, std::span<const PanelRow> b) {
  constexpr std::size_t height = 4;
  const hn::CappedTag<double, panel_width / 2> tag;
  const std::size_t lanes = hn::Lanes(tag);
  PanelSquare products;
  for (std::size_t i = 0; i < panel_width; i += height) {
    for (std::size_t j = 0; j < panel_width; j += 2 * lanes) {
      std::array<hn::Vec<decltype(tag)>, 2 * height> sums;
      sums.fill(hn::Zero(tag));
      for (std::size_t place = 0; place < a.size(); ++place) {
        const auto low = hn::LoadU(tag, &b[place][j]);
        const auto high = hn::LoadU(tag, &b[place][j + lanes]);
        for (std::size_t k = 0; k < height; ++k) {
          const auto own = hn::Set(tag, a[place][i + k]);
          sums[2 * k] = hn::Add(sums[2 * k], hn::Mul(own, low));
          sums[2 * k + 1] = hn::Add(sums[2 * k + 1], hn::Mul(own, high));
        }
      }
      for (std::size_t k = 0; k < sums.size(); ++k) {
        hn::StoreU(sums[k], tag, &products[i + k / 2][j + k % 2 * lanes]);
      }
    }
  }
  return products;
}

PanelSums add_ranges(std::span<const PanelSums> running, std::span<const PlaceRange> ranges) {
  const hn::CappedTag<double, panel_width> tag;
  PanelSums all;
  for (std::size_t j = 0; j < panel_width; j += hn::Lanes(tag)) {
    auto values = hn::Zero(tag);
    auto squares = hn::Zero(tag);
    for (const auto [begin, end] : ranges) {
      values = hn::Add(values, hn::Sub(hn::LoadU(tag, &running[end].values[j]),
                                       hn::LoadU(tag, &running[begin].values[j])));
      squares = hn::Add(squares, hn::Sub(hn::LoadU(tag, &running[end].squares[j]),
                                         hn::LoadU(tag, &running[begin].squares[j])));
    }
    hn::StoreU(values, tag, &all.values[j]);
    hn::StoreU(squares, tag, &all.squares[j]);
  }
  return all;
}

std::size_t count_both(std::span<const std::uint64_t> a, std::span<const std::uint64_t> b) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    count += hwy::PopCount(a[i] & b[i]);
  }
  return count;
}

}  // namespace
}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {

HWY_EXPORT(multiply);
HWY_EXPORT(add_ranges);
HWY_EXPORT(count_both);

PanelSquare multiply_panels(std::span<const PanelRow> a, std::span<const PanelRow> b) {
  return HWY_DYNAMIC_DISPATCH(multiply)(a, b);
}

PanelSums sum_ranges(std::span<const PanelSums> running, std::span<const PlaceRange> ranges) {
  return HWY_DYNAMIC_DISPATCH(add_ranges)(running, ranges);
}

std::size_t count_common(std::span<const std::uint64_t> a, std::span<const std::uint64_t> b) {
  return HWY_DYNAMIC_DISPATCH(count_both)(a, b);
}

}  // namespace quern::detail
#endif
