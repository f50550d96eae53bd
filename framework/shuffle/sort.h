#pragma once

#include "columns/order.h"
#include "columns/rows.h"

namespace quern::detail {

/// The rows of `batch` in the order of `keys`. Ties keep their order.
RowList sort_rows(const Batch& batch, const SortKeys& keys);

/// The same as a batch, which is `batch` itself if that is in order.
Batch sorted(const Batch& batch, const SortKeys& keys);

/// A number for each row. Of two rows that differ in it, the one with the lesser sorts first.
std::vector<std::uint64_t> leading_digits(const Column& column, const SortKey& key);

}  // namespace quern::detail
