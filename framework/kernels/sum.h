#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace quern::detail {

using PartialSums = std::array<double, 2>;

/// Finds two doubles whose exact sum is that of `values`. Returns false, as it may for any input,
/// if the values are too far apart in size for that.
bool sum_exactly(std::span<const double> values, PartialSums& parts);

/// The same for each of a few groups, all of which are numbered below `parts.size()`. It also
/// counts their rows.
constexpr std::size_t most_summed_groups = 128;
bool sum_groups_exactly(std::span<const double> values, std::span<const std::uint32_t> groups,
                        std::span<PartialSums> parts, std::span<std::int64_t> counts);

/// Adds each value to a sum of its own, which is `highs[i]` plus `lows[i]`. Returns how many it has
/// done: it stops near the first whose sum two doubles cannot hold exactly.
std::size_t add_each_exactly(std::span<const double> values, double* highs, double* lows);

}  // namespace quern::detail
