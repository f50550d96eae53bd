#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "shuffle/range_exchange.h"
#include "shuffle/runs.h"
#include "shuffle/slices.h"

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

  /// Has it cut slices only between series, which are rows that are equal in so many first keys, in
  /// rounds where those are short. Before any round.
  void keep_series_whole(std::size_t keys) { series_keys_ = keys; }

  /// Moves the next round's rows to their ranks, or returns false if none are left. Collective.
  bool next_round();

  const SortKeys& keys() const { return keys_; }
  std::size_t slices() const { return owner_.slices(); }

  /// A slice's rows, sorted; if there are none, a batch without columns. Once a slice, any thread.
  Batch take_slice(std::size_t index);
  /// The same, as sorted pieces that are still to be merged.
  Pieces take_pieces(std::size_t index) { return slices_.take(index); }

  /// The same for another rank, where they become a further slice, of whole series.
  Bytes give_away(std::size_t index);
  std::size_t take_over(std::string_view slice);

  /// Whether no other slice, of any rank or round, can have rows of its series.
  bool has_whole_series(std::size_t index) const { return slices_.has_whole_series(index); }

  /// The keys of a row in the first series after a slice, on whichever rank; none after the last of
  /// all.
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
    RoundRows rows = {};
    std::unique_ptr<RangeExchange> arriving = {};
  };

  std::optional<Round> start_round();
  Batch first_key(std::size_t place) const;
  std::size_t agree_on_bound();
  bool is_in_round(const PackedPiece& piece) const;
  std::vector<PackedPiece> load_blocks(std::size_t end);
  Pieces take_rows_below_bound();
  void combine_rows_at_bound();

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
  std::size_t series_keys_ = 0;

  // Of the latest round that has been started.
  bool is_last_round_ = false;
  Batch bound_;

  std::optional<Round> coming_;
  Round round_;
  std::atomic<std::size_t> bytes_ = 0;  // that this rank has to work on
  Slices slices_;
};

}  // namespace quern::detail
