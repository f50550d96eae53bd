#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "cluster/team.h"
#include "columns/order.h"
#include "columns/rows.h"
#include "shuffle/block_store.h"
#include "shuffle/first_keys.h"

namespace quern::detail {

/// Sorted rows, in blocks.
struct Run {
  std::vector<Block> blocks;
  FirstKeys first_keys;  ///< the sample from which ranges are cut
  std::uint64_t rows = 0;
};

/// The map side of a shuffle: one rank's rows, as sorted runs. A Merge reads them.
class Runs {
 public:
  /// Only the first `limit` rows of the merge are wanted.
  Runs(Workspace& workspace, SortKeys keys, std::size_t threads,
       std::uint64_t limit = ~std::uint64_t{0});

  /// Collects rows in the thread's buffer, which becomes a run when it is full. For as long as they
  /// come in order, they go on with one run a block at a time, and never leave the cache.
  void add(std::size_t thread, const Batch& batch);

  /// Sorts `batch` into a run of its own. For many threads.
  void add_run(const Batch& batch);

  /// For a run that is made in parts: appends sorted rows that follow its own, and adds it when it
  /// is whole. For many threads.
  void extend(Run& run, const Batch& sorted);
  void add_run(Run run);

  /// Makes runs of the threads' buffers.
  void flush(Team& team);
  std::span<const Run> so_far() const { return runs_; }
  /// Of the rows that it has got, when they are loaded. Not while threads add any.
  std::uint64_t bytes() const;
  /// How many of the `latest` runs reach across the middle of the last. That is one a thread if the
  /// rows arrive sorted, and all if they come at random. Not while threads add any.
  std::size_t depth(std::size_t latest) const;

  /// A run as bytes, and the way to add such a run. For many threads.
  Bytes save(const Run& run) const;
  void adopt(const SavedBlocks& saved);

  /// Ends the adding. If runs have spilled, merges them until few enough are left to read at once.
  std::vector<Run> finish(Team& team);

  /// Makes do with a share of the workspace's rounds, as one of so many merges that run at once.
  void share_among(std::size_t merges) { sharers_ = merges; }

  /// Makes one row of rows that have the same key.
  using Combine = std::function<Batch(const Batch&)>;
  /// Lets a merge do that, which it does where the copies of one long key would not fit a round.
  void combine_with(Combine combine) { combine_ = std::move(combine); }
  const Combine& combine() const { return combine_; }

  /// Makes runs of at most about `bytes` from the threads' buffers.
  void shorten_runs(std::size_t bytes) { run_bytes_ = std::min(run_bytes_, bytes); }

  /// Makes rounds of at least about `bytes`, in slices of the usual size.
  void lengthen_rounds(std::uint64_t bytes) { length_ = bytes / workspace_.round_bytes + 1; }
  std::size_t round_bytes() const { return workspace_.round_bytes * length_ / sharers_ + 1; }
  std::size_t slices() const { return workspace_.slices * length_ / sharers_; }

  const BlockStore& store() const { return store_; }
  const SortKeys& keys() const { return keys_; }

 private:
  struct Lane {
    BatchBuffer buffer;
    Run open;        // that rows in order go on with
    Batch last_key;  // of that

    bool is_open() const { return last_key.rows() != 0; }
  };

  bool store_rows(Lane& lane, const Batch& rows, bool must);
  void close_run(Lane& lane);
  void extend(Run& run, const Batch& batch, RowSpan order);
  Run merge_runs(std::vector<Run> runs, Team& team);

  Workspace& workspace_;
  SortKeys keys_;
  std::uint64_t limit_;
  std::size_t run_bytes_ = workspace_.run_bytes;
  std::size_t sharers_ = 1;
  std::size_t length_ = 1;
  Combine combine_;
  BlockStore store_;
  std::vector<Lane> lanes_;
  std::atomic<std::uint64_t> stored_bytes_ = 0;
  std::mutex mutex_;
  std::vector<Run> runs_;
};

}  // namespace quern::detail
