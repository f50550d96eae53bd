#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "shuffle/range_exchange.h"
#include "shuffle/runs.h"

namespace quern::detail {

/// The reduce side of a shuffle: merges all ranks' runs, a bounded round at a time.
///
/// Each round takes the next range of keys, and cuts it at sampled keys into a share for each rank,
/// in their order, and a share into equal slices. Equal keys share a slice. While the ranks work on
/// one round, the rows of the next are on their way.
class Merge {
 public:
  /// Finishes `runs`, which must outlive the merge.
  Merge(Runs& runs, Cluster& cluster, Team& team) : Merge(runs, runs.finish(team), cluster, team) {}
  Merge(const Runs& owner, std::vector<Run> runs, Cluster& cluster, Team& team);

  /// Leaves out the rows that come before `key`, going by so many first keys. Before any round.
  void skip_to(Batch key, std::size_t keys);

  /// Moves the next round's rows to their ranks, or returns false if none are left. Collective.
  bool next_round();

  const SortKeys& keys() const { return keys_; }
  std::size_t slices() const { return owner_.slices(); }

  /// A slice's rows, sorted; if there are none, a batch without columns. Once a slice, any thread.
  Batch take_slice(std::size_t index);
  /// The same, as sorted pieces that are still to be merged.
  Pieces take_pieces(std::size_t index) { return std::exchange(slices_[index], {}); }

  /// The keys of the first row after a slice, on whichever rank; none after the last of all.
  std::optional<Batch> next_key(std::size_t index) const;

  /// One key, below which all rows have had their round; no row in the last round.
  const Batch& bound() const { return round_.bound; }

  /// How much of this rank's runs has been read, from 0 to 1.
  double progress() const;

 private:
  struct Round {
    Batch bound;
    /// Of the first row after this rank's share. No row if there is none.
    Batch next_key;
    /// A lone rank has its rows, and others await them.
    Pieces pieces = {};
    std::unique_ptr<RangeExchange> arriving = {};
  };

  std::optional<Round> start_round();
  void load_blocks();
  Pieces take_rows_below_bound();
  void combine_rows_at_bound();
  void sort_together(Pieces& pieces) const;
  void cut_into_slices(Pieces pieces);

  const Runs& owner_;
  const SortKeys& keys_;
  Cluster& cluster_;
  Team& team_;
  Pace::Meter meter_;

  std::vector<Block> blocks_;  // of all runs
  std::vector<bool> ends_run_;
  FirstKeys first_keys_;
  RowList order_;  // of the blocks, by first key
  std::size_t loaded_ = 0;
  Pieces waiting_;  // loaded rows that no round has taken
  Batch skipped_to_;
  std::span<const SortKey> skipped_by_;

  // Of the latest round that has been started.
  bool is_last_round_ = false;
  Batch bound_;

  std::optional<Round> coming_;
  Round round_;
  std::size_t bytes_ = 0;  // of this rank's share
  // The keys that begin all parts but the first. Each part is a slice, and a round with fewer rows
  // than slices leaves the slices between them empty.
  Batch splitters_;
  std::vector<Pieces> slices_;
};

}  // namespace quern::detail
