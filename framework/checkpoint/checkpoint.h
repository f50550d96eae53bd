#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <mutex>

#include "checkpoint/folder.h"
#include "cluster/cluster.h"
#include "cluster/stop_signals.h"
#include "cluster/team.h"

namespace quern::detail {

/// Saves and restores one job. The step that collects the input's rows says what to save; the scan
/// below it says how far that reaches, and offers a save between its rounds.
/// Methods are for the main thread of all ranks, unless they say otherwise.
class Checkpoint {
 public:
  using Restore = std::function<void(std::string_view bytes, std::size_t thread)>;

  Checkpoint(Cluster& cluster, Team& team, CheckpointOptions options);

  /// Throws if what is saved has another identity.
  void start_job(const std::string& identity);
  void start_attempt();
  /// For a job whose result must not be added twice. Throws if the saved rows were for another
  /// target; or, if the target `has_receipt` of the last run, to end the job as one that
  /// `was_done`.
  void expect_target(const std::string& target, bool has_receipt, const std::string& receipt);
  bool was_done() const { return was_done_; }
  /// The input's types have changed, so all that is saved is of no use.
  void start_over(const Retyping& retyping);
  /// Removes what is saved, but for a receipt.
  void finish();

  const SavedState& state() const { return state_; }
  bool has(SavedKind kind) const;
  /// Deals the saved pieces of a kind to the ranks and their threads.
  void restore(SavedKind kind, const Restore& use) const;
  /// All of them in order, on the calling thread.
  void replay(SavedKind kind, const Restore& use) const;

  /// Adds a piece to the coming save. For any thread of one rank.
  void put(SavedKind kind, std::string_view bytes);
  /// `saver` puts what it holds, just before each save until `stop_saving`. The last goes first.
  void on_save(std::function<void()> saver) { savers_.push_back(std::move(saver)); }
  void stop_saving() { savers_.clear(); }

  /// Whether it is time for a save, or a signal has asked for one.
  bool is_due();
  /// Throws after the save if a signal asked for it.
  void save(const Bookmark& bookmark, Batch merged_below = Batch());

  /// Saves if that is due, or if all of the input has been read.
  void offer(const Bookmark& bookmark);

  /// Notes this rank's progress. Throws if a signal has come and no save will follow soon.
  void report(RankStatus status);

 private:
  using Clock = std::chrono::steady_clock;

  struct OpenFile {
    Descriptor descriptor = Descriptor();
    std::uint64_t end = 0;
  };

  void expect_equal(const std::string& saved, const std::string& given) const;
  void list_new_pieces();
  Error stopped(int signal) const;

  Cluster& cluster_;
  Team& team_;
  CheckpointOptions options_;
  CheckpointFolder folder_;
  StopSignals signals_;
  SavedState state_;
  bool was_done_ = false;
  std::vector<std::function<void()>> savers_;
  std::mutex mutex_;
  std::array<OpenFile, 2> files_;  // of the coming save, by whether their pieces last
  std::vector<SavedPiece> new_pieces_;
  Clock::time_point next_save_;
  Clock::time_point next_report_;
  std::optional<Clock::time_point> stop_by_;
  RankStatus status_;
};

}  // namespace quern::detail
