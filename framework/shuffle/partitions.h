#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "cluster/exchange.h"
#include "cluster/team.h"
#include "columns/rows.h"
#include "shuffle/block_store.h"
#include "shuffle/parcels.h"

namespace quern::detail {

/// Equal for equal keys, on every rank.
std::vector<std::uint64_t> hash_rows(const Batch& keys);

/// The partition of each row, of so many. For many threads.
using Dealer = std::function<RowList(const Batch& rows, std::size_t partitions)>;

/// Goes by the hash of some columns, so that equal keys meet.
Dealer by_hash(std::vector<std::size_t> keys);

/// Deals rows to partitions, which ranks keep in blocks that spill.
class Partitions {
 public:
  /// `owners` are the ranks that keep them, and must outlive it.
  Partitions(Workspace& workspace, Cluster& cluster, Team& team, Dealer dealer,
             std::span<const std::size_t> owners);

  /// Rows that crowd into one partition then stay where they are, until `settle`.
  void hold_crowds_back() { holds_crowds_back_ = true; }

  /// Those for other ranks leave with the next exchange. For many threads.
  void add(std::size_t thread, const Batch& batch);

  /// Sends the held rows to their partitions, and takes in those of the call before. Collective.
  void exchange();
  /// Takes in the rows that are on their way.
  void receive();

  /// Blocks that are new since the last call, as pieces of bytes; and the way to add such a piece
  /// on any rank and thread.
  void save(const std::function<void(std::string_view piece)>& put);
  void adopt(const SavedBlocks& piece);

  /// The rows of each partition, on all ranks. Collective.
  std::vector<std::uint64_t> sizes();
  /// Brings all rows to their owners, but for the partitions that `stay`. Collective.
  void settle(const std::vector<bool>& stay);
  /// Gives every rank a copy of a partition that is settled. Collective.
  void share(std::size_t partition);

  const BlockStore& store() const { return store_; }

  /// What this rank has of a partition, in no particular order. Once a partition, on any thread.
  std::vector<Block> take(std::size_t partition) { return std::move(parts_[partition].blocks); }

 private:
  struct Part {
    std::vector<Block> blocks;
    std::vector<std::uint64_t> rows;  // of each
    std::size_t saved = 0;            // of the blocks
  };

  /// Rows that are still to be dealt, and their partitions.
  struct Held {
    BatchBuffer rows;
    RowList partitions;
  };

  void keep(std::size_t partition, Block block, std::uint64_t rows);
  /// `bins` has the rows' partitions, and is overwritten.
  void deal(const Batch& rows, RowList& bins);
  void deal_held(std::size_t thread);
  void put_entry(Bytes& out, std::size_t partition, std::size_t block) const;

  Cluster& cluster_;
  Team& team_;
  Dealer dealer_;
  std::span<const std::size_t> owners_;
  std::size_t round_bytes_;
  bool holds_crowds_back_ = false;
  BlockStore store_;
  std::vector<Held> held_;
  Parcels outgoing_;
  std::optional<Exchange> arriving_;
  std::mutex mutex_;
  std::vector<Part> parts_;
};

}  // namespace quern::detail
