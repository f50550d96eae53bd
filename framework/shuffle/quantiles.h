#pragma once

#include <optional>

#include "cluster/cluster.h"
#include "shuffle/samples.h"

namespace quern::detail {

/// The rows of all ranks, which should be few. Collective.
Batch gather_rows(Cluster& cluster, const Batch& own);

/// The least of the ranks' keys. Each has one row or none. Collective.
Batch least_key(Cluster& cluster, const Batch& own, const SortKeys& keys);

/// Ranges that give each rank its share, by its pace, of the bytes of all ranks' rows; nothing if
/// there are none. No rank holds more than about `most_bytes` of samples. Collective.
std::optional<KeyRanges> ranges_for_ranks(Cluster& cluster, const RoundRows& own,
                                          const SortKeys& keys, std::size_t most_bytes);

}  // namespace quern::detail
