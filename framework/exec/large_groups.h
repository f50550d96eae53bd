#pragma once

// A merge brings all partial results of a group to one thread. If they are the group's distinct
// values, that may be more than it can hold. The values are then sorted like rows, on all ranks.

#include <memory>

#include "aggregate/combiner.h"
#include "exec/job.h"
#include "shuffle/runs.h"

namespace quern::detail {

/// Runs of partial results, and the grouping that finishes them.
struct Partials {
  Grouping grouping;
  std::unique_ptr<Runs> runs;
};

/// Partials that have the same results, and in which no group's are too large. Collective.
Partials within_memory(Job& job, Partials partials);

}  // namespace quern::detail
