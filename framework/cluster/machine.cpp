#include "cluster/machine.h"

#include <omp.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

namespace quern::detail {
namespace {

// A limit binds wherever it is set, from the process's cgroup up to the root.
std::uint64_t within_cgroups(std::uint64_t memory) {
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const bool is_version_2 = line.starts_with("0::");
    if (!is_version_2 && line.find(":memory:") == std::string::npos) {
      continue;
    }
    const std::string root = is_version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    std::string folder = root + line.substr(line.find(':', line.find(':') + 1) + 1);
    for (; folder.size() >= root.size(); folder.resize(folder.rfind('/'))) {
      std::ifstream file(folder + (is_version_2 ? "/memory.max" : "/memory.limit_in_bytes"));
      if (std::uint64_t limit = 0; file >> limit) {
        memory = std::min(memory, limit);
      }
    }
  }
  return memory;
}

}  // namespace

Share fair_share(Cluster& cluster) {
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  Bytes bytes;
  put(bytes, own);
  const std::vector<Bytes> neighbours = cluster.all_gather_on_node(bytes);
  const auto shares_cpus = [&own](const Bytes& neighbour) {
    auto cpus = WireReader(neighbour).get<cpu_set_t>();
    CPU_AND(&cpus, &cpus, &own);
    return CPU_COUNT(&cpus) != 0;
  };
  const auto sharers = std::max<std::ptrdiff_t>(std::ranges::count_if(neighbours, shares_cpus), 1);
  const std::ptrdiff_t threads = std::getenv("OMP_NUM_THREADS") != nullptr
                                     ? omp_get_max_threads()
                                     : omp_get_num_procs() / sharers;

  const auto installed =
      static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return {static_cast<std::size_t>(std::max<std::ptrdiff_t>(threads, 1)),
          within_cgroups(installed) / 2 / neighbours.size()};
}

std::uint64_t peak_memory() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
}

}  // namespace quern::detail
