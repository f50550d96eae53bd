#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace quern {

/// Values at consecutive places, such as days, from the place `first`. NaN stands for a gap.
struct Readings {
  std::size_t first = 0;
  std::vector<double> values;
};

struct PairCorrelation {
  std::int64_t count = 0;  ///< of the places at which both have a value
  double value = 0;        ///< Pearson's over those; NaN if either is constant there
};

/// Of each of `left` in turn with each of `right`. A pair's result depends on nothing but the pair,
/// on any processor. Its sums are rounded as they go.
std::vector<PairCorrelation> correlate(std::span<const Readings> left,
                                       std::span<const Readings> right);

}  // namespace quern
