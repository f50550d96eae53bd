#pragma once

#include <cstdint>
#include <string>

#include "cluster/cluster.h"

namespace quern::detail {

/// What this rank may use of its node, beside the node's other ranks.
struct Share {
  std::size_t threads;
  std::uint64_t memory;
  std::size_t own_cpus;    ///< that this rank is bound to
  std::size_t bound_cpus;  ///< that any rank on the node is bound to
  std::size_t job_cpus;    ///< that the job has on the node
};

/// Within the limits of CPU affinity, cgroups and Slurm. Collective.
Share fair_share(Cluster& cluster);

/// What is amiss if a launcher has bound this rank so that `threads` cannot use the node, with the
/// flag that mends it. Otherwise empty.
std::string binding_warning(const Share& share, std::size_t threads);

/// Every round frees what the next one allocates. This keeps malloc from handing that back to the
/// system in between, which would cost a page fault for each 4 KiB.
void keep_freed_memory();

/// If that was called, stops keeping blocks that are large for a rank's `budget`. Only very long
/// rows need such blocks, and the holes that they leave would add up to more than the budget.
void fit_kept_memory(std::uint64_t budget);

/// The most memory that this process has had resident.
std::uint64_t peak_memory();

/// Printable.
std::string host_name();

}  // namespace quern::detail
