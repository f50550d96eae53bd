#pragma once

#include <functional>

#include "cluster/cluster.h"
#include "cluster/team.h"

namespace quern::detail {

/// Deals `count` tasks to the ranks and their threads, and gives every rank all results, in order.
/// Collective; with a cluster of one it may also be called from a task.
std::vector<Bytes> run_dealt(Cluster& cluster, Team& team, std::size_t count,
                             const std::function<Bytes(std::size_t task)>& work);

}  // namespace quern::detail
