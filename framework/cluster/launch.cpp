#include <cstdlib>

#include "cluster/limits.h"
#include "cluster/link.h"
#include "quern/communicator.h"

namespace quern::detail {
namespace {

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

// The innermost launcher counts: mpirun may run inside a step of Slurm.
bool has_siblings() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const std::uint64_t tasks = count_in(variable)) {
      return tasks > 1;
    }
  }
  return false;
}

Cluster unless_copies(Cluster cluster) {
  if (cluster.size() == 1 && has_siblings()) {
    throw Error::usage(
        "several tasks were started without MPI, so each would run the whole job",
        "start them with srun --mpi=pmix, or with the mpirun of the MPI that quern was built with");
  }
  return cluster;
}

bool was_launched() {
#ifndef OPEN_MPI  // MPICH and its relatives speak PMI, on which Open MPI aborts.
  if (is_set("PMI_RANK")) {
    return true;
  }
#endif
  return is_set("OMPI_COMM_WORLD_SIZE") || is_set("PMIX_RANK");
}

}  // namespace

// MPI takes 0.4 s to start, so a plain run never starts it.
Cluster Cluster::from_launcher() {
  if (!was_launched()) {
    return unless_copies({});
  }
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (ended != 0) {
    throw Error("MPI has ended and cannot start again",
                "use one Context for all of a program's jobs");
  }
  if (started == 0) {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  }
  return unless_copies(Cluster(std::make_unique<Link>(MPI_COMM_WORLD, started == 0)));
}

std::shared_ptr<Cluster> adopt(MPI_Comm communicator) {
  return std::make_shared<Cluster>(std::make_unique<Cluster::Link>(communicator, false));
}

}  // namespace quern::detail
