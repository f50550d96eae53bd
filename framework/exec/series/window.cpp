#include <algorithm>

#include "exec/series/series.h"
#include "plan/needs.h"
#include "series/frame.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

// About the most bytes of this rank's rows that lie within one span of time in one series, going by
// the first keys of blocks. In a pass with no time to go by, that is a whole series.
std::uint64_t bytes_within(const Runs& runs, const SeriesOrder& order, bool has_time, Period span) {
  BatchBuffer firsts;
  std::vector<std::size_t> sizes;
  for (const Run& run : runs.so_far()) {
    for (std::size_t block = 0; block < run.blocks.size(); ++block) {
      firsts.append(run.first_keys.key(block, runs.keys(), runs.store()));
      sizes.push_back(run.blocks[block].bytes);
    }
  }
  const Batch keys = firsts.view();
  const RowList blocks = sizes.empty() ? RowList() : sort_rows(keys, runs.keys());
  const auto is_too_early = [&](std::uint32_t early, std::uint32_t late) {
    const Column* times = has_time ? &keys[order.along[0].column] : nullptr;
    return compare_rows(keys, early, keys, late, order.keys) != 0 ||
           (times != nullptr && early != late &&
            (times->is_null(late) ||
             times->ints()[early] <= cutoff(times->ints()[late], times->type(), span)));
  };
  std::uint64_t most = 0;
  std::uint64_t held = 0;
  for (std::size_t first = 0; const std::uint32_t block : blocks) {
    for (held += sizes[block]; is_too_early(blocks[first], block); ++first) {
      held -= sizes[blocks[first]];
    }
    most = std::max(most, held);
  }
  return most;
}

// Collective.
bool outgrows_memory(Job& job, const Window& step, const Runs& runs, Extent extent) {
  constexpr std::uint64_t row_bytes = 64;
  const std::uint64_t room = job.settings().memory / 16;
  if (extent.span.nanos == 0 && extent.span.months == 0) {
    return extent.rows > room / row_bytes;
  }
  const bool has_time = !step.order.along.empty() && !step.is_backward;
  return job.cluster().sum(bytes_within(runs, step.order, has_time, extent.span)) > room;
}

}  // namespace

void compute_whole(SeriesSlice& slice, const std::vector<SeriesWork>& functions) {
  for (const SeriesWork& work : functions) {
    const SeriesFunction& function = work.column->function;
    const Batch arguments = evaluate(function.arguments, slice.rows, slice.faults);
    const TapeInMemory tape(arguments, function.make ? RowSpan() : slice.starts);
    slice.rows = with_column(
        slice.rows, work.column->index,
        function.make ? function.make()->run({arguments, slice.starts, true}, slice.faults)
                      : function.on_tape(tape)->run(0, tape.rows(), slice.faults));
  }
}

void run_step(Job& job, const Plan& plan, const Window& step, Consumer& consumer) {
  const std::vector<bool> wanted = columns_needed(plan, 0);
  std::vector<SeriesWork> functions;
  for (const SeriesColumn* column : functions_needed(plan)) {
    functions.push_back({column, !column->function.make});
  }
  const SortKeys sort_keys = step.order.sort_keys(plan.schema().size(), step.is_backward);
  const OnSeries push_slice = [&](const Task& task, const SeriesSlice& slice) {
    job.recorder().count_rows(step.is_local ? 0 : slice.rows.rows());
    push(consumer, task, keep_columns(slice.rows, plan.needs().columns), slice.faults);
  };
  if (step.is_local) {
    for_whole_splits(job, plan.input(), wanted, consumer, [&](const Task& task, const Batch& rows) {
      SeriesSlice slice;
      slice.rows = sorted(rows, sort_keys);
      slice.starts = key_starts(slice.rows, step.order.keys);
      compute_whole(slice, functions);
      push_slice(task, slice);
    });
    return;
  }
  const bool looks_ahead = std::ranges::any_of(functions, &SeriesWork::is_on_tape);
  Runs runs(job.workspace(), sort_keys, job.team().threads(),
            looks_ahead ? no_limit : plan.needs().limit);
  fill_runs(job, runs,
            [&] { collect_runs(job, plan.input(), wanted, step.order, step.most_rows, runs); });
  job.recorder().start_phase("series");
  runs.flush(job.team());
  for (SeriesWork& work : functions) {
    work.is_on_tape =
        decided(job.checkpoint, "a function's way",
                work.is_on_tape || outgrows_memory(job, step, runs, work.column->function.extent));
  }
  (std::ranges::any_of(functions, &SeriesWork::is_on_tape) ? run_gathered : run_chained)(
      job, runs, step.order.keys, functions, consumer, push_slice);
}

}  // namespace quern::detail
