#pragma once

// For a process that is not quern's alone, or has inherited a launcher's variables.

#include <functional>

#include "quern/context.h"

namespace quern {

/// Makes every later Context a job of its own, on this process alone. The environment variable
/// QUERN_NO_MPI=1 does the same. `context_on` is not affected.
void turn_off_mpi();

/// Has `before` called if the program calls MPI_Finalize. Only for a process that has several
/// ranks.
void before_mpi_ends(std::function<void()> before);

/// From now on quern handles no signal. One that ends the process may then leave a hidden temporary
/// file, and a checkpoint saves only at its usual times.
void leave_signals_alone();

namespace detail {
bool may_handle_signals();
}  // namespace detail

/// A context on this process alone, which may stand beside one on all ranks.
Context context_alone(const Settings& settings = {});

/// As `run`, for work that needs no ranks: it never starts MPI. Of the ranks that an MPI launcher
/// has started, rank 0 does the work, and the others return 0 at once.
int run_alone(const std::function<void(Context&)>& job, const Speller& speller = {});

}  // namespace quern
