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

/// Before each attempt of a job that has a checkpoint.
void start_saving(Job& job);

/// Throws unless a step of the plan can save all that it has made of the input.
void expect_saving_step(const Plan& plan);

}  // namespace quern::detail
