#pragma once

#include "api/recipe.h"
#include "checkpoint/checkpoint.h"
#include "exec/job.h"

namespace quern::detail {

/// Ties a checkpoint to the one job that it serves.
class Resuming {
 public:
  Resuming(Engine& engine, const CheckpointOptions& options)
      : checkpoint_(engine.cluster(), engine.team(), options) {}

  Checkpoint& checkpoint() { return checkpoint_; }

  /// Gives the first job that asks the checkpoint, and later ones a null pointer. Throws if the job
  /// cannot resume, or if what is saved is of another. Collective.
  Checkpoint* start_job(const Recipe& recipe);

 private:
  Checkpoint checkpoint_;
  bool is_taken_ = false;
};

/// The ledgers of a whole job, for one attempt. If it has no checkpoint, they do nothing.
class JobLedgers {
 public:
  /// Restores the counts and the bad rows.
  JobLedgers(Job& job, const Recipe& recipe, const BatchSink& sink);

  Saving saving() { return {job_.checkpoint, is_sink_saving_ ? &sink_ : nullptr}; }

  /// Pushes the rows of the plan that runs, less those that the sink has saved. Collective.
  void run(const Plan& placed, Consumer& sink);

 private:
  Job& job_;
  bool is_sink_saving_;
  Ledger counts_;
  Ledger rejects_;
  Ledger sink_;
};

}  // namespace quern::detail
