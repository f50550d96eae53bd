#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

#include "checkpoint/ledger.h"
#include "connector/scan.h"
#include "connector/splits.h"
#include "exec/engine.h"
#include "exec/recorder.h"
#include "quern/error.h"

namespace quern::detail {

struct KeptRows;

/// What a step has left to do once its job has ended. All ranks do it, and it may run other jobs.
struct Review {
  /// Before the output appears.
  std::function<void()> after_success = {};
  /// May throw a better error.
  std::function<void(const Error&)> after_failure = {};
};

/// An input that a job has begun to read.
struct Scanned {
  Source* source;
  Schema schema;
  SourceTraits traits;
};

/// The state of one job on this rank.
class Job {
 public:
  /// Its progress is noted in `reported`, if that is given.
  Job(Engine& engine, Checkpoint* reported) : engine_(engine), recorder_(engine, reported) {}

  Engine& engine() const { return engine_; }
  Cluster& cluster() const { return engine_.cluster(); }
  Team& team() const { return engine_.team(); }
  Workspace& workspace() const { return engine_.workspace(); }
  const Settings& settings() const { return engine_.settings(); }
  std::size_t most_threads() const { return engine_.most_threads(); }
  Recorder& recorder() { return recorder_; }

  /// Saves if it has a checkpoint and that is due. Only between rounds. Collective.
  void offer_save() const;

  std::size_t number_of(const Source& source) const {
    return static_cast<std::size_t>(std::ranges::find(sources, &source) - sources.begin());
  }

  Checkpoint* checkpoint = nullptr;
  /// With a checkpoint: its inputs and the tokens of its Keep steps, whose places here are the same
  /// in every run; and where its bad rows are saved.
  std::vector<Source*> sources;
  std::vector<const void*> keep_tokens;
  Ledger* saved_rejects = nullptr;
  /// Of a job that only serves another: where all its bad rows go.
  RejectLog* side_log = nullptr;
  /// Whether it must leave a pipe whole for a later job.
  bool is_peek = false;
  std::vector<Review> reviews;
  std::vector<Scanned> scanned;
  /// What its Keep steps have made so far, by token.
  std::map<const void*, std::shared_ptr<const KeptRows>> kept;

 private:
  Engine& engine_;
  Recorder recorder_;
};

/// Thrown on all ranks at once, after a Source has corrected a guess: the job must start over.
struct StartOver {};

}  // namespace quern::detail
