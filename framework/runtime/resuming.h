#pragma once

#include "checkpoint/checkpoint.h"
#include "runtime/operator.h"

namespace quern::detail {

/// Ties a checkpoint to the one job that it serves, and to one step of that job.
class Resuming {
 public:
  Resuming(Engine& engine, const CheckpointOptions& options);

  Checkpoint& checkpoint() { return checkpoint_; }

  /// Whether the job that is running is the one that it serves.
  bool is_serving() const { return stage_ == Stage::Unclaimed || stage_ == Stage::Claimed; }

  /// Every job calls these. Only the first that is no `collect` uses the checkpoint.
  void start_job(const Plan& plan);
  void start_attempt();
  void end_job();

  /// For a step that can save all that it has made of `input`. Returns the checkpoint if the step
  /// is to do so, and `input` then goes on from there.
  Checkpoint* claim(Operator& input);
  /// Throws if the job is about to read, and no step will save.
  void expect_claim() const;

 private:
  enum class Stage : std::uint8_t { Before, Unclaimed, Claimed, After };

  Engine& engine_;
  Checkpoint checkpoint_;
  Stage stage_ = Stage::Before;
};

/// `claim`, or a null pointer if the job has no checkpoint.
Checkpoint* claim_checkpoint(Engine& engine, Operator& input);

}  // namespace quern::detail
