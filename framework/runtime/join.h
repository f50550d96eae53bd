#pragma once

// The three ways to run a join. All give the rows in the left's order, each with its matches in the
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

/// Whether to join so: both sides are stored in order, the right is too large to broadcast, and
/// looking up each piece of the left would not read it many times over.
bool suits_look_up(Engine& engine, const SortedRows& left, const SortedRows& right);

/// Looks up the right rows for each split of the left. Unmatched ones are left out. Collective.
void look_up_join(JoinRun& run, const SortedRows& right);

/// Deals both sides out by key. `right_bytes` is the size of the right on all ranks. Collective.
void shuffle_join(JoinRun& run, std::uint64_t right_bytes);

}  // namespace quern::detail
