#pragma once

#include <vector>

#include "exec/job.h"
#include "plan/plan.h"
#include "shuffle/block_store.h"

namespace quern::detail {

/// One side of a join, which has been read.
struct KnownSide {
  const Plan& plan;
  const std::vector<std::size_t>& keys;
  const BlockStore& store;
  std::vector<const Block*> blocks;  ///< this rank's
  std::uint64_t rows;                ///< of all ranks
};

/// The other side's plan, with scans that drop rows whose `keys` the known side lacks: most of them
/// if it is small, and if it is large those out of the range of its integers and times. Which rows
/// those are does not depend on the layout. Collective.
Plan filtered_by_keys(Job& job, const Join& step, const KnownSide& known, Plan other,
                      const std::vector<std::size_t>& keys);

/// Whether the left is expected to be so small that it should be read first, to filter the right.
bool may_filter_right(const Plan& join);

}  // namespace quern::detail
