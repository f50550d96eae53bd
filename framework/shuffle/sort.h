#pragma once

#include "columns/order.h"
#include "columns/rows.h"

namespace quern::detail {

/// The rows of `batch` in the order of `keys`. Ties keep their order.
RowList sort_rows(const Batch& batch, const SortKeys& keys);

/// The same as a batch, which is `batch` itself if that is in order.
Batch sorted(const Batch& batch, const SortKeys& keys);

}  // namespace quern::detail
