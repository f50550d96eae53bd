// A panel holds the values of 16 series side by side, place after place. A vector's lane thus adds
// up one series in the order of its places, and the sums are the same on every instruction set.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace quern::detail {

constexpr std::size_t panel_width = 16;
using PanelRow = std::array<double, panel_width>;
using PanelSquare = std::array<PanelRow, panel_width>;

/// `[i][j]` is the sum of the products of series i of `a` and series j of `b`, which are as long.
PanelSquare multiply_panels(std::span<const PanelRow> a, std::span<const PanelRow> b);

/// The sums of some values, and of their squares.
struct PanelSums {
  PanelRow values;
  PanelRow squares;
};

/// The places from `begin` up to `end`.
struct PlaceRange {
  std::uint32_t begin;
  std::uint32_t end;
};

/// The sums over the ranges, given those before each place.
PanelSums sum_ranges(std::span<const PanelSums> running, std::span<const PlaceRange> ranges);

/// How many bits two equally long sets have in common.
std::size_t count_common(std::span<const std::uint64_t> a, std::span<const std::uint64_t> b);

}  // namespace quern::detail
