#pragma once

// The ranks that run a test program. All of them run every test, and make the same calls.

#include <mpi.h>

#include <string>

namespace quern::test {

/// Without mpirun, the world is this process, and MPI never starts.
bool is_launched();
std::size_t world_rank();
std::size_t world_size();

/// Sleeps until all ranks are here. Throws if one has left the test, as a failed ASSERT makes it.
void meet();

/// Sleeps until all ranks have left the test. Returns whether any of them failed.
bool leave_test(bool has_failed);

/// The text that rank 0 passes. Collective.
std::string from_rank_0(std::string text);

/// The first `ranks` ranks, or MPI_COMM_NULL on the others. Collective.
MPI_Comm first_ranks(std::size_t ranks);

}  // namespace quern::test
