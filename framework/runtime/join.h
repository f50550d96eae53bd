#pragma once

// The two ways to run a join. Both give the rows in the left's order, each with its matches in the
// right's order, and then the right's unmatched rows.

#include <vector>

#include "columns/order.h"
#include "runtime/join_rows.h"
#include "runtime/operator.h"
#include "shuffle/block_store.h"

namespace quern::detail {

/// One run of a join, whose right side has been read.
struct JoinRun {
  Engine& engine;
  Operator& left_input;
  JoinSide left;
  JoinSide right;
  const Demand& demand;
  Consumer& consumer;
  const BlockStore& store;
  std::vector<Block> right_blocks;  ///< this rank's

  /// Makes both sides give their row numbers, and returns the keys that restore the join's order.
  SortKeys number_rows() {
    left.wanted.back() = true;
    right.wanted.back() = true;
    return {{left.types.size() - 1}, {width() - 1}};
  }

  std::size_t width() const { return left.types.size() + right.types.size(); }
};

/// Gives every rank the whole right side, and streams the left past it. Collective.
void broadcast_join(JoinRun& run);

/// Deals both sides out by key. `right_bytes` is the size of the right on all ranks. Collective.
void shuffle_join(JoinRun& run, std::uint64_t right_bytes);

}  // namespace quern::detail
