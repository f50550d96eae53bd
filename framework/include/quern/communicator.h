#pragma once

// For programs that use MPI themselves. No other header of quern includes mpi.h.

#include <mpi.h>

#include "quern/context.h"

namespace quern {

namespace detail {
std::shared_ptr<Cluster> adopt(MPI_Comm communicator);
}  // namespace detail

/// A context on the ranks of `communicator`, all of which call this. The caller starts MPI, with
/// MPI_THREAD_FUNNELED or more, and ends it once the context is gone.
inline Context context_on(MPI_Comm communicator, const Settings& settings = {}) {
  return {detail::adopt(communicator), settings};
}

}  // namespace quern
