#pragma once

#include "shuffle/merge.h"

namespace quern::detail {

/// Sorts blocks on one thread, beside `sharers` - 1 others, and reads the rows out bit by bit.
class SortedReader {
 public:
  SortedReader(Workspace& workspace, const BlockStore& store, std::vector<Block> blocks,
               SortKeys keys, std::size_t sharers);

  /// The next rows; none at the end.
  Batch next();

 private:
  Cluster alone_;
  Team one_thread_;
  Runs runs_;
  Merge merge_;
  std::size_t slices_left_ = 0;
};

}  // namespace quern::detail
