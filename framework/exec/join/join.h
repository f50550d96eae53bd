#pragma once

// The three ways to run a join. All give the rows in the left's order, each with its matches in the
// right's order, and then the right's unmatched rows.

#include <vector>

#include "columns/order.h"
#include "exec/execute.h"
#include "exec/join/join_rows.h"
#include "shuffle/block_store.h"

namespace quern::detail {

/// One run of a join, whose right side has been read.
struct JoinRun {
  Job& job;
  const Plan& left_input;
  JoinSide left;
  JoinSide right;
  const Needs& needs;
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

/// Looks up the right rows for each split of the left. Unmatched ones are left out. Collective.
void look_up_join(JoinRun& run, const PickedFrom& right);

/// Deals both sides out by key. `right_bytes` is the size of the right on all ranks. Collective.
void shuffle_join(JoinRun& run, std::uint64_t right_bytes);

}  // namespace quern::detail
