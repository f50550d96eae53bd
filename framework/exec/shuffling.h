#pragma once

// What steps share in taking all rows in and giving them out in another order.

#include <string>

#include "exec/execute.h"
#include "exec/merge_rounds.h"
#include "shuffle/partitions.h"
#include "shuffle/runs.h"

namespace quern::detail {

/// `batch` with only the `wanted` columns present, and then a column of its rows' numbers.
Batch numbered(const Batch& batch, const std::vector<bool>& wanted, RowNumbers& numbers,
               const Task& task);

/// Has `fill` add all rows to `runs`, or those that a checkpoint lacks.
void fill_runs(Job& job, Runs& runs, const std::function<void()>& fill);

/// For `Consumer::kept_bytes`. Of runs that the merge will read side by side, one a thread counts.
std::uint64_t kept_for_merge(Job& job, const Runs& runs, std::uint64_t unsorted_bytes);

/// Runs `input`, and passes on its rows numbered.
void collect_numbered(Job& job, const Plan& input, const std::vector<bool>& wanted,
                      const OnBatch& on_batch, std::function<std::uint64_t()> kept_bytes = {});

/// The same, into runs, within `fill_runs`. Rows that are not among the first `most_rows` of their
/// series may be left out.
void collect_runs(Job& job, const Plan& input, const std::vector<bool>& wanted,
                  const SeriesOrder& order, std::uint64_t most_rows, Runs& runs);

/// The same, into partitions, which a checkpoint saves. It may leave the numbers out.
void collect_partitions(Job& job, const Plan& input, const std::vector<bool>& wanted,
                        Partitions& partitions, bool with_numbers = true);

/// Runs `input`, and passes on each split whole and numbered. `on_split` pushes to `consumer`.
void for_whole_splits(Job& job, const Plan& input, const std::vector<bool>& wanted,
                      Consumer& consumer, const OnBatch& on_split);

/// Merges `runs` as a phase, and pushes the first `width` columns.
void push_sorted(Job& job, Runs& runs, std::string phase, std::size_t width, Consumer& consumer,
                 Movable movable = Movable::All);

/// Runs `produce`, whose rows come in rounds of any size and end with their numbers, and pushes
/// the first `width` columns in the order of `numbers`.
void push_in_order(Job& job, const SortKeys& numbers, std::uint64_t limit, std::string phase,
                   std::size_t width, Consumer& consumer,
                   const std::function<void(Consumer&)>& produce);

}  // namespace quern::detail
