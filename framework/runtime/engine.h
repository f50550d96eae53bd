#pragma once

#include <memory>
#include <set>

#include "aggregate/aggregates.h"
#include "cluster/cluster.h"
#include "cluster/team.h"
#include "quern/context.h"
#include "runtime/recorder.h"
#include "series/function.h"
#include "shuffle/workspace.h"

namespace quern::detail {

class RejectLog;
class Resuming;

/// What a step wants done once its job's rows have stopped. Both are collective, and may run jobs.
struct Review {
  /// Before the output appears.
  std::function<void()> after_success = {};
  /// It may throw a better error.
  std::function<void(const Error&)> after_failure = {};
};

/// What stands behind a Context.
class Engine {
 public:
  explicit Engine(std::shared_ptr<Cluster> cluster);

  /// Collective.
  void configure(const Settings& settings);

  /// Runs `work`, which makes collective calls, so that all ranks return or all throw one error.
  void together(const std::function<void()>& work);

  /// Runs `work` on this rank alone, and scans then note what is asked of them and give no rows.
  void rehearse(const std::function<void()>& work);
  bool is_rehearsing() const { return is_rehearsing_; }

  const Settings& settings() const { return settings_; }
  Cluster& cluster() { return *cluster_; }
  Team& team() { return team_; }
  Workspace& workspace() { return workspace_; }
  Recorder& recorder() { return recorder_; }
  Functions& functions() { return functions_; }
  Aggregates& aggregates() { return aggregates_; }
  SeriesFunctions& series_functions() { return series_functions_; }
  std::vector<std::string> function_names() const;
  /// Those of the functions that the user has defined.
  std::set<std::string>& defined_names() { return defined_names_; }

  /// The most threads of any rank. Rounds have one shape on all ranks, and it follows from this.
  std::size_t most_threads() const { return most_threads_; }
  const std::string& warning() const { return warning_; }
  /// A line with the day, if an expression has asked for it.
  std::string clock_reading() const;

  /// Set while `with_checkpoint` runs.
  Resuming* resuming = nullptr;
  /// Set while `collect` runs, which takes no checkpoint: it may serve the planning of a job.
  bool is_collecting = false;
  /// Set while a job runs on the side of another. It takes the bad rows of all inputs.
  RejectLog* side_log = nullptr;
  /// Set while `peek` runs.
  bool is_peeking = false;
  /// Of the job that is running. Steps add them as they start.
  std::vector<Review> reviews;

 private:
  std::shared_ptr<Cluster> cluster_;
  Settings settings_;
  std::size_t most_threads_ = 1;
  std::int64_t today_ = 0;
  bool has_told_day_ = false;
  std::string warning_;
  bool is_rehearsing_ = false;
  Team team_;
  Workspace workspace_;
  Recorder recorder_;
  Functions functions_;
  Aggregates aggregates_;
  SeriesFunctions series_functions_;
  std::set<std::string> defined_names_;
};

}  // namespace quern::detail
