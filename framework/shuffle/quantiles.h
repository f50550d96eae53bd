#pragma once

#include "cluster/cluster.h"
#include "columns/order.h"

namespace quern::detail {

/// Every rank's rows, which are few. A rank may have none, and then needs no columns. Collective.
Batch gather_rows(Cluster& cluster, const Batch& own);

/// The `parts` - 1 rows that cut all ranks' samples, of which there are some, into equal parts.
/// Collective.
Batch quantiles(Cluster& cluster, const Batch& samples, const SortKeys& keys, std::size_t parts);

}  // namespace quern::detail
