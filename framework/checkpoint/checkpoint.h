#pragma once

#include <chrono>
#include <functional>
#include <mutex>

#include "checkpoint/folder.h"
#include "cluster/cluster.h"
#include "cluster/stop_signals.h"
#include "cluster/team.h"

namespace quern::detail {

class Ledger;

/// Saves and restores one job. Each step that holds rows or has come some way keeps a Ledger. The
/// step that is making rows offers a save between its rounds, when all the others have taken them.
/// Methods are for the main thread of all ranks, unless they say otherwise.
class Checkpoint {
 public:
  Checkpoint(Cluster& cluster, Team& team, CheckpointOptions options);

  /// Throws if what is saved has another identity.
  void start_job(const std::string& identity);
  /// Goes back to the last save. The job has so many scans.
  void start_attempt(std::size_t scans);
  /// For a job whose result must not be added twice. Throws if the saved rows were for another
  /// target; or, if the target `has_receipt` of the last run, to end the job as one that
  /// `was_done`.
  void expect_target(const std::string& target, bool has_receipt, const std::string& receipt);
  bool was_done() const { return was_done_; }
  /// The input's types have changed, so all that is saved is of no use.
  void start_over(const SourceRetyping& retyping);
  /// Runs the commit of an output that must not be added twice, on rank 0 alone. If the run dies
  /// before `finish`, the next is refused.
  void commit_once(const std::function<void()>& commit);
  /// Removes what is saved, but for a receipt.
  void finish();

  const SavedState& state() const { return state_; }
  bool is_resumed() const { return !last_save_.ledgers.empty(); }

  /// How far the present scan has come; and its end.
  void note_scan(double fraction);
  void end_scan();

  /// Whether it is time for a save, or a signal has asked for one.
  bool is_due();
  /// Throws after the save if a signal asked for it.
  void save();

  /// Notes this rank's progress. Throws if a signal has come and no save will follow soon.
  void report(RankStatus status);
  /// Throws if a signal came some seconds ago, and no save has followed. For any thread.
  void expect_time_left();

 private:
  friend class Ledger;
  using Clock = std::chrono::steady_clock;

  void expect_equal(const std::string& saved, const std::string& given) const;
  void heed_signal() const;
  Error stopped(int signal) const;

  Cluster& cluster_;
  Team& team_;
  CheckpointOptions options_;
  CheckpointFolder folder_;
  StopSignals signals_;
  SavedState state_;
  SavedState last_save_;
  bool was_done_ = false;
  std::size_t scans_ = 1;
  std::vector<Ledger*> open_;  // the innermost last
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_save_;
  Clock::duration last_cost_{};
  Clock::time_point next_report_;
  std::mutex stopping_;
  std::optional<Clock::time_point> stop_by_;
  RankStatus status_;
};

}  // namespace quern::detail
