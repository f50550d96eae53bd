#pragma once

#include <mpi.h>

#include "cluster/cluster.h"

namespace quern::detail {

/// A communicator of quern's own, so that its messages never meet the caller's.
/// MPI's default error handler ends the job, so no call's result needs a check.
struct Cluster::Link {
  Link(MPI_Comm parent, bool finalizes) : finalizes_mpi(finalizes) {
    MPI_Comm_dup(parent, &communicator);
    MPI_Comm_set_errhandler(communicator, MPI_ERRORS_ARE_FATAL);
  }
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() {
    MPI_Comm_free(&communicator);
    if (finalizes_mpi) {
      MPI_Finalize();
    }
  }

  MPI_Comm communicator = MPI_COMM_NULL;
  bool finalizes_mpi;
};

}  // namespace quern::detail
