#pragma once

#include <array>
#include <span>

namespace quern::detail {

using PartialSums = std::array<double, 2>;

/// Finds two doubles whose exact sum is that of `values`. Returns false, as it may for any input,
/// if the values are too far apart in size for that.
bool sum_exactly(std::span<const double> values, PartialSums& parts);

}  // namespace quern::detail
