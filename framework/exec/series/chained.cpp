#include <utility>

#include "exec/series/series.h"

namespace quern::detail {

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

void run_chained(Job& job, Runs& runs, const SortKeys& keys,
                 const std::vector<SeriesWork>& functions, Consumer& consumer,
                 const OnSeries& on_slice) {
  std::vector<SeriesChain> chains;
  chains.reserve(functions.size());
  for (const SeriesWork& work : functions) {
    chains.emplace_back(work.column->function, work.column->index, job.cluster(), job.team());
  }
  Ledger ledger(job.checkpoint, "the states of series");
  if (WireReader in(ledger.mark()); !in.done() && in.get<bool>()) {
    for (SeriesChain& chain : chains) {
      chain.carried().load(in);
    }
  }
  ledger.on_save([&] {
    Bytes mark;
    put(mark, true);  // so that even empty states show
    for (SeriesChain& chain : chains) {
      chain.carried().save(mark);
    }
    ledger.set_mark(job.cluster().broadcast(std::move(mark)));
  });
  Merge merge(runs, job.cluster(), job.team());
  merge.keep_series_whole(keys.size());
  // The chains pass over slices of whole series, which so stay in the cache until they are pushed.
  std::vector<SeriesSlice> slices(merge.slices());
  const auto compute = [&] {
    job.team().for_each(slices.size(), [&](std::size_t i, std::size_t) {
      slices[i] = merge.has_whole_series(i) ? SeriesSlice() : take_series(merge, i, keys);
    });
    for (SeriesChain& chain : chains) {
      chain.run_round(slices);
    }
  };
  const auto push_slice = [&](std::size_t i, const Task& task) {
    const bool is_whole = merge.has_whole_series(i);
    SeriesSlice slice = is_whole ? take_series(merge, i, keys) : std::exchange(slices[i], {});
    if (slice.rows.rows() != 0) {
      if (is_whole) {
        compute_whole(slice, functions);
      }
      on_slice(task, slice);
    }
  };
  run_merge(job, merge, Movable::WholeSeries, consumer, push_slice, compute);
}

}  // namespace quern::detail
