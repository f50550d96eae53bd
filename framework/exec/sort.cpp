
#include "shuffle/sort.h"

#include "exec/shuffling.h"
#include "plan/needs.h"

namespace quern::detail {

void run_step(Job& job, const Plan& plan, const Sort& step, Consumer& consumer) {
  const std::vector<bool> wanted = columns_needed(plan, 0);
  const std::size_t width = plan.schema().size();
  SortKeys keys = step.keys;
  keys.push_back({width});
  if (step.is_local) {
    for_whole_splits(job, plan.input(), wanted, consumer, [&](const Task& task, const Batch& rows) {
      push(consumer, task, columns_of(sorted(rows, keys), 0, width));
    });
    return;
  }
  Runs runs(job.workspace(), keys, job.team().threads(), step.most_rows);
  runs.lengthen_rounds(step.round_bytes);
  // Unlike a series' rows, a sort's are often fetched from all over a run, best from the cache.
  runs.shorten_runs(12 << 20);
  fill_runs(job, runs, [&] {
    collect_runs(job, plan.input(), wanted, {{}, step.keys}, step.most_rows, runs);
  });
  push_sorted(job, runs, "sort", width, consumer, step.is_for_sink ? Movable::None : Movable::All);
}

}  // namespace quern::detail
