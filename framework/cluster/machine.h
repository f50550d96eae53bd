#pragma once

#include <cstdint>

#include "cluster/cluster.h"

namespace quern::detail {

/// What this rank may use of its node, beside the node's other ranks.
struct Share {
  std::size_t threads;
  std::uint64_t memory;
};

/// Collective.
Share fair_share(Cluster& cluster);

/// The most memory that this process has had resident.
std::uint64_t peak_memory();

}  // namespace quern::detail
