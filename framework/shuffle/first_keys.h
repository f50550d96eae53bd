#pragma once

#include <optional>
#include <vector>

#include "columns/order.h"
#include "columns/rows.h"
#include "shuffle/block_store.h"

namespace quern::detail {

/// The keys of the first rows of some blocks, which are numbered as they are added. Of a long text
/// it holds only the start, and leaves the whole key in the store: else, where blocks have few
/// rows, the keys would be most of the data. Every call must name the same store and keys.
class FirstKeys {
 public:
  /// For `blocks`, which begin with the `first_rows` of `batch`.
  void add(const Batch& batch, RowSpan first_rows, std::span<const Block> blocks,
           const SortKeys& keys, BlockStore& store);
  void append(FirstKeys other);

  void save(const BlockStore& store, Bytes& out) const;
  /// Adds those that were saved.
  void adopt(BlockStore& store, const SavedBlocks& saved, WireReader& in);

  /// The blocks' numbers by their keys. It reads those whose starts are the same.
  RowList order(const SortKeys& keys, const BlockStore& store) const;

  /// One row.
  Batch key(std::size_t block, const SortKeys& keys, const BlockStore& store) const;

  /// Frees a key that nobody will ask for again.
  void forget(std::size_t block) { long_keys_[block].reset(); }

 private:
  BatchBuffer starts_;
  std::vector<std::optional<Block>> long_keys_;  // by block: one whose first row has the key
};

}  // namespace quern::detail
