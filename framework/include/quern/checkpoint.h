#pragma once

// Saving a job's progress, so that a later run does only the rest.

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "quern/context.h"

namespace quern {

/// For `with_checkpoint`.
struct CheckpointOptions {
  /// One that all ranks see. It is made if need be, and serves one job at a time.
  std::string folder;
  /// Lines that say what decides the result besides the inputs, the plan and the program, such as
  /// values that your own functions take from the command line.
  std::string job = {};
  /// The time between saves. Default: a 25th of the time so far, from 1 s to 10 minutes.
  std::optional<std::chrono::seconds> every = {};
  /// Hears how much of the input an earlier run has read, from 0 to 1, if this one goes on from it.
  std::function<void(double fraction)> on_resume = {};
};

/// Runs `work`. Its first `write`, `materialize` or `import_into` saves its progress, and goes on
/// from what an earlier run saved, on any ranks and threads. Once `work` returns, that is removed.
///
/// Throws before any row is read if the job cannot resume, or if what is saved is of another job or
/// of inputs that have changed. While it runs, SIGUSR1 and SIGTERM make it save and then throw.
/// Returns false, and cuts `work` short, if an earlier run has committed the same import.
/// Collective.
bool with_checkpoint(Context& context, const CheckpointOptions& options,
                     const std::function<void()>& work);

/// What a checkpoint folder shows of a run.
struct RunStatus {
  bool is_running = false;
  /// How much of the input has been read as of the last save, if there is one.
  std::optional<double> saved;
  std::vector<RankStatus> ranks;
};

/// Of the run that uses this checkpoint folder, or that used it last. Throws if none has.
RunStatus run_status(const std::string& folder);

}  // namespace quern
