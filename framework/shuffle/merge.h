#pragma once

#include <optional>
#include <vector>

#include "cluster/cluster.h"
#include "shuffle/runs.h"

namespace quern::detail {

/// The reduce side of a shuffle: merges all ranks' runs, a bounded round at a time.
///
/// Each round takes the next range of keys, and cuts it at sampled keys into equal slices. Rank 0
/// gets the first `slices()` of them, rank 1 the next, and so on. Equal keys share a slice.
class Merge {
 public:
  /// Finishes `runs`, which must outlive the merge.
  Merge(Runs& runs, Cluster& cluster, Team& team) : Merge(runs, runs.finish(team), cluster, team) {}
  Merge(const Runs& owner, std::vector<Run> runs, Cluster& cluster, Team& team);

  /// Moves the next round's rows to their ranks, or returns false if none are left. Collective.
  bool next_round();

  std::size_t slices() const { return owner_.slices(); }

  /// A slice's rows, sorted; if there are none, a batch without columns. Once a slice, any thread.
  Batch take_slice(std::size_t index);

  /// The keys of the first row after a slice, on whichever rank; none after the last of all.
  std::optional<Batch> next_key(std::size_t index) const;

  /// One key, below which all rows have had their round; no row in the last round.
  const Batch& bound() const { return bound_; }

  /// How much of this rank's runs has been read, from 0 to 1.
  double progress() const;

 private:
  std::size_t slices_of_all_ranks() const { return cluster_.size() * slices(); }
  void load_blocks();
  void agree_on_bound();
  std::vector<Piece> take_rows_below_bound();
  void combine_rows_at_bound();
  bool agree_on_splitters(const std::vector<Piece>& pieces);
  std::vector<std::vector<Piece>> cut_into_slices(const std::vector<Piece>& pieces) const;
  void exchange(std::vector<std::vector<Piece>> all_slices);

  const Runs& owner_;
  const SortKeys& keys_;
  Cluster& cluster_;
  Team& team_;

  std::vector<Block> blocks_;  // of all runs
  FirstKeys first_keys_;
  RowList order_;  // of the blocks, by first key
  std::size_t loaded_ = 0;
  std::vector<Piece> waiting_;  // loaded rows that no round has taken

  bool is_last_round_ = false;
  Batch bound_;
  // The keys that begin all parts but the first. Each part is a slice, and a round with fewer rows
  // than slices leaves the slices between them empty.
  Batch splitters_;
  std::vector<std::vector<Piece>> slices_;
  std::vector<bool> has_unsorted_;  // by slice: another rank's pieces come joined into one
};

}  // namespace quern::detail
