#include <utility>

#include "exec/shuffling.h"
#include "plan/needs.h"
#include "series/chain.h"
#include "shuffle/merge.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

// For sorted rows that hold only whole series.
Batch compute_whole(Batch rows, const SortKeys& keys,
                    const std::vector<const SeriesColumn*>& columns, Faults& faults) {
  const RowList starts = key_starts(rows, keys);
  for (const SeriesColumn* column : columns) {
    const Batch arguments = evaluate(column->function.arguments, rows, faults);
    std::vector<ColumnPtr> all = rows.columns();
    all[column->index] = share(column->function.make()->run({arguments, starts, true}, faults));
    rows = Batch(rows.rows(), std::move(all));
  }
  return rows;
}

SeriesSlice take_series(Merge& merge, std::size_t index, const SortKeys& keys) {
  SeriesSlice slice;
  slice.rows = merge.take_slice(index);
  if (slice.rows.rows() != 0) {
    const std::optional<Batch> next = merge.next_key(index);
    slice.starts = key_starts(slice.rows, keys);
    slice.goes_on = next && compare_rows(slice.rows, slice.rows.rows() - 1, *next, 0, keys) == 0;
  }
  return slice;
}

}  // namespace

void run_step(Job& job, const Plan& plan, const Window& step, Consumer& consumer) {
  const std::vector<bool> wanted = columns_needed(plan, 0);
  const std::vector<const SeriesColumn*> columns = functions_needed(plan);
  const SortKeys sort_keys = step.order.sort_keys(plan.schema().size(), step.is_backward);
  if (step.is_local) {
    for_whole_splits(job, plan.input(), wanted, consumer, [&](const Task& task, const Batch& rows) {
      Faults faults;
      const Batch results =
          compute_whole(sorted(rows, sort_keys), step.order.keys, columns, faults);
      push(consumer, task, keep_columns(results, plan.needs().columns), faults);
    });
    return;
  }
  std::vector<SeriesChain> chains;
  chains.reserve(columns.size());
  for (const SeriesColumn* column : columns) {
    chains.emplace_back(column->function, column->index, job.cluster(), job.team());
  }
  Runs runs(job.workspace(), sort_keys, job.team().threads(), plan.needs().limit);
  collect_numbered(job, plan.input(), wanted,
                   [&](const Task& task, const Batch& batch) { runs.add(task.thread, batch); });

  job.recorder().start_phase("series");
  Merge merge(runs, job.cluster(), job.team());
  std::vector<SeriesSlice> slices(merge.slices());
  const auto compute = [&] {
    job.team().for_each(slices.size(), [&](std::size_t i, std::size_t) {
      slices[i] = take_series(merge, i, step.order.keys);
    });
    for (SeriesChain& chain : chains) {
      chain.run_round(slices);
    }
  };
  const auto push_slice = [&](std::size_t i, const Task& task) {
    if (const SeriesSlice slice = std::exchange(slices[i], {}); slice.rows.rows() != 0) {
      job.recorder().count_rows(slice.rows.rows());
      push(consumer, task, keep_columns(slice.rows, plan.needs().columns), slice.faults);
    }
  };
  run_merge(job, merge, consumer, push_slice, compute);
}

}  // namespace quern::detail
