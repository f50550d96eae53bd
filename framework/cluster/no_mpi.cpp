// Takes the place of mpi_link.cpp in a build without MPI.

#include "cluster/link.h"
#include "quern/error.h"
#include "quern/launch.h"

namespace quern::detail {
namespace {

Error lack_of_mpi() {
  return Error::usage(
      "this quern was built without MPI, so each of the launcher's tasks would run the whole job",
      "start one task, which uses all its CPUs; or install MPI, and build quern again with "
      "-DQUERN_WITH_MPI=ON\n  if this process is to run the job alone, add " +
          switch_setting("mpi", false) + " or set QUERN_NO_MPI=1");
}

}  // namespace

std::unique_ptr<Link> link_to_world(bool /*wants_threads*/) { throw lack_of_mpi(); }
void expect_mpi() { throw lack_of_mpi(); }
bool heeds_pmi() { return true; }

}  // namespace quern::detail

// NOLINTNEXTLINE(performance-unnecessary-value-param): a build with MPI keeps it.
void quern::before_mpi_ends(std::function<void()> /*before*/) {}
