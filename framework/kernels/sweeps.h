#pragma once

// For rows whose groups follow each other in order, as those of one day of prices do.

#include <cstdint>
#include <span>

namespace quern::detail {

/// How many of the first `numbers` rise evenly by `step`.
std::size_t count_evenly_rising(std::span<const std::uint32_t> numbers, std::uint32_t step);

/// Adds 1 to each.
void count_each(std::span<std::int64_t> counts);

/// Sets the bit `place % 64` of each of `marks`, for as long as it is new to them and their value
/// is `place` more than their start. Returns how many it has set, which may be a few less.
std::size_t mark_each(std::span<const std::int64_t> values, const std::int64_t* starts,
                      std::int64_t place, std::uint64_t* marks);

}  // namespace quern::detail
