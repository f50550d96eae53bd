#pragma once

#include <array>
#include <span>

namespace quern::detail {

using PartialSums = std::array<double, 2>;

/// Finds two doubles whose exact sum is that of `values`. Returns false, as it may for any input,
/// if the values are too far apart in size for that.
bool sum_exactly(std::span<const double> values, PartialSums& parts);

/// Adds each value to a sum of its own, which is `highs[i]` plus `lows[i]`. Returns how many it has
/// done: it stops near the first whose sum two doubles cannot hold exactly.
std::size_t add_each_exactly(std::span<const double> values, double* highs, double* lows);

}  // namespace quern::detail
