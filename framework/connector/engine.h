#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "aggregate/aggregates.h"
#include "cluster/cluster.h"
#include "cluster/team.h"
#include "quern/context.h"
#include "series/function.h"
#include "shuffle/workspace.h"

namespace quern::detail {

/// What stands behind a Context: the ranks, threads, memory and functions that its jobs share.
class Engine {
 public:
  explicit Engine(std::shared_ptr<Cluster> cluster);

  /// Collective.
  void configure(const Settings& settings);

  /// Runs `work`, which makes collective calls, so that all ranks return or all throw one error.
  void together(const std::function<void()>& work);

  const Settings& settings() const { return settings_; }
  Cluster& cluster() { return *cluster_; }
  Team& team() { return team_; }
  Workspace& workspace() { return workspace_; }
  Functions& functions() { return functions_; }
  Aggregates& aggregates() { return aggregates_; }
  SeriesFunctions& series_functions() { return series_functions_; }
  std::vector<std::string> function_names() const;
  /// Those of the functions that the user has defined.
  std::set<std::string>& defined_names() { return defined_names_; }

  /// The most threads of any rank. Rounds have one shape on all ranks, and it follows from this.
  std::size_t most_threads() const { return most_threads_; }
  const std::string& warning() const { return warning_; }
  /// The instruction set of this rank's kernels.
  const std::string& kernels() const { return kernels_; }

  /// Where the code of the user's functions and sources lies. For many threads.
  void note_user_code(const void* address);
  std::vector<const void*> user_code() const;

  /// The optimizer's rules that are left out, by name. No rule may change a result.
  std::set<std::string, std::less<>> skipped_rules;

 private:
  std::shared_ptr<Cluster> cluster_;
  Settings settings_;
  std::size_t most_threads_ = 1;
  std::int64_t today_ = 0;
  std::string warning_;
  Team team_;
  Workspace workspace_;
  std::string kernels_;
  Functions functions_;
  Aggregates aggregates_;
  SeriesFunctions series_functions_;
  std::set<std::string> defined_names_;
  mutable std::mutex mutex_;
  std::set<const void*> user_code_;
};

}  // namespace quern::detail
