#pragma once

#include <mutex>
#include <vector>

#include "cluster/cluster.h"
#include "cluster/team.h"
#include "columns/rows.h"
#include "shuffle/block_store.h"

namespace quern::detail {

/// Equal for equal keys, on every rank.
std::vector<std::uint64_t> hash_rows(const Batch& keys);

/// Deals rows to partitions by the hash of their keys, so that equal keys meet on one thread.
/// Each rank keeps `count()` of the partitions, in blocks that spill.
class Partitions {
 public:
  /// `keys` are columns of the rows.
  Partitions(Workspace& workspace, Cluster& cluster, Team& team, std::vector<std::size_t> keys,
             std::size_t count);

  /// Holds rows until the next exchange.
  void add(std::size_t thread, const Batch& batch) { held_[thread].append(batch); }

  /// Moves the held rows to their partitions. Collective.
  void exchange();

  std::size_t count() const { return blocks_.size(); }
  const BlockStore& store() const { return store_; }

  /// One of this rank's partitions, in no particular order. Once a partition, on any thread.
  std::vector<Block> take(std::size_t index) { return std::move(blocks_[index]); }

 private:
  void keep(std::size_t index, const Batch& rows);

  Cluster& cluster_;
  Team& team_;
  std::vector<std::size_t> keys_;
  BlockStore store_;
  std::vector<BatchBuffer> held_;
  std::mutex mutex_;
  std::vector<std::vector<Block>> blocks_;
};

}  // namespace quern::detail
