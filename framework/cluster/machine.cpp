#include "cluster/machine.h"

#include <fmt/format.h>
#include <malloc.h>
#include <omp.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <thread>

#include "cluster/launch.h"
#include "cluster/limits.h"

namespace quern::detail {
namespace {

std::size_t count_of(const cpu_set_t& cpus) { return static_cast<std::size_t>(CPU_COUNT(&cpus)); }

// With OMP_PROC_BIND, OpenMP has narrowed the main thread's affinity to the first of its places.
cpu_set_t own_cpus() {
  cpu_set_t cpus{};
  sched_getaffinity(0, sizeof cpus, &cpus);
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(static_cast<std::size_t>(omp_get_place_num_procs(place)));
    omp_get_place_proc_ids(place, ids.data());
    for (const int id : ids) {
      CPU_SET(static_cast<std::size_t>(id), &cpus);
    }
  }
  return cpus;
}

// The kernel cuts a wish for all CPUs down to the cgroup's.
std::size_t cpus_without_binding() {
  cpu_set_t cpus{};
  std::thread([&cpus] {
    std::memset(&cpus, 0xFF, sizeof cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    sched_getaffinity(0, sizeof cpus, &cpus);
  }).join();
  return count_of(cpus);
}

}  // namespace

Share fair_share(Cluster& cluster) {
  const cpu_set_t own = own_cpus();
  Bytes bytes;
  put(bytes, own);
  bytes.erase(bytes.find_last_not_of('\0') + 1);  // Most is zeros, and all ranks get it.
  const std::vector<Bytes> neighbours = cluster.all_gather_on_node(bytes);
  cpu_set_t bound{};
  std::size_t sharers = 0;
  for (Bytes neighbour : neighbours) {
    neighbour.resize(sizeof own);
    auto cpus = WireReader(neighbour).get<cpu_set_t>();
    CPU_OR(&bound, &bound, &cpus);
    CPU_AND(&cpus, &cpus, &own);
    sharers += count_of(cpus) != 0 ? 1U : 0U;
  }
  const NodeLimits limits = node_limits();
  const std::size_t threads = std::getenv("OMP_NUM_THREADS") != nullptr
                                  ? static_cast<std::size_t>(omp_get_max_threads())
                                  : std::min({count_of(own) / std::max<std::size_t>(sharers, 1),
                                              limits.cpus / neighbours.size(), limits.task_cpus});
  return {std::max<std::size_t>(threads, 1), limits.memory / 2 / neighbours.size(), count_of(own),
          count_of(bound),
          std::min(is_launched(cluster) ? cpus_without_binding() : count_of(own), limits.cpus)};
}

std::string binding_warning(const Share& share, std::size_t threads) {
  const std::string_view remedy =
      is_slurm_task() ? "give srun --cpus-per-task=N, which it does not take from sbatch"
                      : "give mpirun --bind-to none, or --map-by socket --bind-to socket";
  if (threads > share.own_cpus && share.own_cpus < share.job_cpus) {
    return fmt::format("a rank on {} runs {} threads, but is bound to {} of the job's {} CPUs; {}",
                       host_name(), threads, share.own_cpus, share.job_cpus, remedy);
  }
  if (share.bound_cpus < share.job_cpus) {
    return fmt::format(
        "the ranks on {} are bound to {} of the job's {} CPUs, and the rest idle; {}", host_name(),
        share.bound_cpus, share.job_cpus, remedy);
  }
  return "";
}

namespace {

constexpr std::uint64_t largest_kept_block = 32 << 20;
std::atomic<bool> keeps_freed_memory = false;

}  // namespace

void keep_freed_memory() {
  keeps_freed_memory = true;
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, largest_kept_block);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  mallopt(M_TOP_PAD, 16 << 20);
#endif
}

void fit_kept_memory([[maybe_unused]] std::uint64_t budget) {
#ifdef __GLIBC__
  if (keeps_freed_memory) {
    mallopt(M_MMAP_THRESHOLD,
            static_cast<int>(std::clamp(budget / 8, largest_kept_block / 4, largest_kept_block)));
  }
#endif
}

std::uint64_t peak_memory() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return printable(name.data());
}

}  // namespace quern::detail
