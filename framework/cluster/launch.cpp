#include "cluster/launch.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string_view>

#include "cluster/limits.h"
#include "cluster/link.h"
#include "quern/launch.h"

namespace quern::detail {
namespace {

std::string_view value_of(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

bool is_set(const char* variable) { return !value_of(variable).empty(); }

std::atomic<bool>& mpi_is_off() {
  static std::atomic<bool> is_off = is_set("QUERN_NO_MPI") && value_of("QUERN_NO_MPI") != "0";
  return is_off;
}

// The innermost launcher counts: mpirun may run inside a step of Slurm. 0 if it does not say.
std::uint64_t launched_tasks() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const std::uint64_t tasks = count_in(variable)) {
      return tasks;
    }
  }
  const bool is_other_launcher =
      is_set("PMIX_NAMESPACE") && !value_of("PMIX_NAMESPACE").starts_with("slurm");
  return is_other_launcher ? 0 : count_in("SLURM_STEP_NUM_TASKS");
}

Cluster unless_copies(Cluster cluster) {
  if (cluster.size() == 1 && launched_tasks() > 1) {
    expect_mpi();
    throw Error::usage(
        "several tasks were started without MPI, so each would run the whole job",
        "start them with srun --mpi=pmix, or with the mpirun of the MPI that quern was built "
        "with\n  if this process is to run the job alone, as in an interactive shell, add " +
            switch_setting("mpi", false) + " or set QUERN_NO_MPI=1");
  }
  return cluster;
}

bool has_mpi_launcher() {
  return is_set("OMPI_COMM_WORLD_SIZE") || is_set("PMIX_RANK") ||
         (heeds_pmi() && is_set("PMI_RANK"));
}

}  // namespace

bool is_launched(const Cluster& cluster) { return cluster.uses_mpi() || has_mpi_launcher(); }

bool is_later_rank() {
  for (const char* variable : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"}) {
    if (is_set(variable)) {
      return !mpi_is_off() && has_mpi_launcher() && count_in(variable) != 0;
    }
  }
  return false;
}

std::uint64_t rank_timeout() {
  constexpr std::uint64_t usual = 120;
  constexpr std::uint64_t year = 365 * 86'400ULL;
  const std::string_view given = value_of("QUERN_RANK_TIMEOUT");
  if (given.find_first_not_of("0123456789") != std::string_view::npos) {
    throw Error::usage("QUERN_RANK_TIMEOUT is a whole number of seconds, not " + in_quotes(given));
  }
  return given.empty() ? usual : std::min(count_in("QUERN_RANK_TIMEOUT"), year);
}

// MPI takes 0.4 s to start, and a launcher lets each rank start it once, so one rank never does.
Cluster Cluster::from_launcher() {
  if (mpi_is_off() || launched_tasks() == 1) {
    return {};
  }
  return unless_copies(has_mpi_launcher() ? Cluster(link_to_world(rank_timeout() != 0))
                                          : Cluster());
}

}  // namespace quern::detail

void quern::turn_off_mpi() { detail::mpi_is_off() = true; }
