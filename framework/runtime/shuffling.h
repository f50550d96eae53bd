#pragma once

// What operators share in taking all rows in and giving them out in another order.

#include <string>

#include "runtime/rounds.h"
#include "shuffle/partitions.h"
#include "shuffle/runs.h"

namespace quern::detail {

/// `batch` with only the `wanted` columns present, and then a column of its rows' numbers.
Batch numbered(const Batch& batch, const std::vector<bool>& wanted, RowNumbers& numbers,
               const Task& task);

/// Runs `input`, and passes on its rows numbered.
void collect_numbered(Engine& engine, Operator& input, const std::vector<bool>& wanted,
                      const OnBatch& on_batch);

/// The same, into partitions. Their rows' numbers tell the input's order only if `needs_order`.
void collect_partitions(Engine& engine, Operator& input, const Demand& demand,
                        Partitions& partitions);

/// Whether `input` has agreed to splits that need no shuffle to be in the order of `keys`.
bool splits_by_first(Operator& input, const SortKeys& keys);

/// Runs `input`, and passes on each split whole and numbered. `on_split` pushes to `consumer`.
void for_whole_splits(Engine& engine, Operator& input, const Demand& demand, Consumer& consumer,
                      const OnBatch& on_split);

/// Merges `runs` as a phase, and pushes the first `width` columns.
void push_sorted(Engine& engine, Runs& runs, std::string phase, std::size_t width,
                 Consumer& consumer, const std::function<void(const Merge&)>& after_round = {});

}  // namespace quern::detail
