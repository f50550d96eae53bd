#include "cluster/limits.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

namespace fs = std::filesystem;

// A limit binds wherever it is set, from the process's cgroup up to the root.
std::vector<fs::path> cgroup_folders(const fs::path& root) {
  std::vector<fs::path> folders;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(memberships, id, ':') &&
                                           std::getline(memberships, controllers, ':') &&
                                           std::getline(memberships, group);) {
    folders.push_back(root / "sys/fs/cgroup" / controllers);
    for (const fs::path& name : fs::path(group).relative_path()) {
      folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

// The number at that place in a file; 0 for "max", -1 or no file.
std::uint64_t number_in(const fs::path& file, int place = 0) {
  std::ifstream words(file);
  std::int64_t number = 0;
  for (int i = 0; i <= place; ++i) {
    words >> number;
  }
  return words && number > 0 ? static_cast<std::uint64_t>(number) : 0;
}

// 0 is no limit.
void lower(std::uint64_t& value, std::uint64_t limit) {
  value = limit != 0 ? std::min(value, limit) : value;
}

std::uint64_t cpus_of(std::uint64_t quota, std::uint64_t period) {
  return period != 0 ? (quota + period - 1) / period : 0;
}

}  // namespace

std::uint64_t count_in(const char* variable) {
  const char* text = std::getenv(variable);
  const std::int64_t number = text != nullptr ? parse_integer(text).value_or(0) : 0;
  return static_cast<std::uint64_t>(std::max<std::int64_t>(number, 0));
}

bool is_slurm_task() {
  return count_in("SLURM_STEP_NUM_TASKS") != 0 && count_in("OMPI_COMM_WORLD_SIZE") == 0 &&
         count_in("MPI_LOCALNRANKS") == 0;
}

NodeLimits node_limits(const fs::path& root) {
  constexpr std::size_t all = std::numeric_limits<std::size_t>::max();
  NodeLimits limits{static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
                    all, all};
  for (const fs::path& folder : cgroup_folders(root)) {
    lower(limits.memory, number_in(folder / "memory.max"));
    lower(limits.memory, number_in(folder / "memory.limit_in_bytes"));
    lower(limits.cpus, cpus_of(number_in(folder / "cpu.max"), number_in(folder / "cpu.max", 1)));
    lower(limits.cpus,
          cpus_of(number_in(folder / "cpu.cfs_quota_us"), number_in(folder / "cpu.cfs_period_us")));
  }
  lower(limits.cpus, count_in("SLURM_CPUS_ON_NODE"));
  lower(limits.memory, count_in("SLURM_MEM_PER_NODE") << 20);
  lower(limits.memory, count_in("SLURM_MEM_PER_CPU") * count_in("SLURM_CPUS_ON_NODE") << 20);
  lower(limits.task_cpus, is_slurm_task() ? count_in("SLURM_CPUS_PER_TASK") : 0);
  return limits;
}

}  // namespace quern::detail
