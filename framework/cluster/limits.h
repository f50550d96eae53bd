#pragma once

#include <cstdint>
#include <filesystem>

namespace quern::detail {

/// What the hardware, cgroups and Slurm let a job use of this node.
struct NodeLimits {
  std::uint64_t memory;
  std::size_t cpus;       ///< huge if only affinity limits them
  std::size_t task_cpus;  ///< the same, for one rank
};

/// `root` holds the folders proc and sys.
NodeLimits node_limits(const std::filesystem::path& root = "/");

/// Whether srun started this process, and not an mpirun.
bool is_slurm_task();

/// The whole number in an environment variable, or 0.
std::uint64_t count_in(const char* variable);

}  // namespace quern::detail
