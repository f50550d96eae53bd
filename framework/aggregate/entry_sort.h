#pragma once

#include <span>

#include "aggregate/value_counts.h"

namespace quern::detail {

/// By group and then by key. The first `in_order` already are.
void sort_entries(std::span<ValueCounts::Entry> entries, std::size_t in_order);

}  // namespace quern::detail
