// What the variables of a launcher say about this process.
#pragma once

#include "cluster/cluster.h"

namespace quern::detail {

/// Whether an MPI launcher started this process, even if it runs without MPI; or `cluster` has MPI.
bool is_launched(const Cluster& cluster);

/// Whether an MPI launcher started this process as another rank than 0, and MPI is not turned off.
bool is_later_rank();

/// The seconds after which a silent rank ends the job, or 0 for never.
std::uint64_t rank_timeout();

}  // namespace quern::detail
