#pragma once

#include <algorithm>
#include <cstdint>

#include "quern/column.h"

namespace quern::detail {

/// It is empty if `least` is greater.
struct IntRange {
  std::int64_t least = INT64_MAX;
  std::int64_t greatest = INT64_MIN;

  IntRange with(IntRange other) const {
    return {std::min(least, other.least), std::max(greatest, other.greatest)};
  }
};

IntRange range_of_ints(std::span<const std::int64_t> values);

/// Of the values that are not null.
IntRange range_of_ints(const Column& column);

}  // namespace quern::detail
