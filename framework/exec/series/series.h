#pragma once

// The two ways to run functions along the series of sorted runs. Both are collective.

#include "exec/shuffling.h"
#include "series/chain.h"
#include "shuffle/merge.h"

namespace quern::detail {

/// A function, and the way that it runs on a series which is cut into pieces.
struct SeriesWork {
  const SeriesColumn* column;
  bool is_on_tape = false;
};

/// Pushes to the consumer what it makes of rows that have their results.
using OnSeries = std::function<void(const Task& task, const SeriesSlice& slice)>;

SeriesSlice take_series(Merge& merge, std::size_t index, const SortKeys& keys);

/// Adds the results to a slice that holds only whole series.
void compute_whole(SeriesSlice& slice, const std::vector<SeriesWork>& functions);

/// Leaves each slice where it is, and hands states from one to the next. None may need a tape.
void run_chained(Job& job, Runs& runs, const SortKeys& keys,
                 const std::vector<SeriesWork>& functions, Consumer& consumer,
                 const OnSeries& on_slice);

/// Brings each series that slices cut to one rank, where it spills if it must.
void run_gathered(Job& job, Runs& runs, const SortKeys& keys,
                  const std::vector<SeriesWork>& functions, Consumer& consumer,
                  const OnSeries& on_slice);

inline Batch with_column(const Batch& rows, std::size_t index, Column values) {
  std::vector<ColumnPtr> all = rows.columns();
  all[index] = share(std::move(values));
  return Batch(rows.rows(), std::move(all));
}

}  // namespace quern::detail
