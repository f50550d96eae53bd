
#include "shuffle/sort.h"

#include "checkpoint/saved_runs.h"
#include "exec/shuffling.h"
#include "plan/needs.h"
#include "shuffle/merge.h"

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
  Checkpoint* checkpoint = step.saves ? job.checkpoint : nullptr;
  std::optional<SavedRuns> saved;
  std::function<void(const Merge&)> after_round;
  if (checkpoint != nullptr) {
    saved.emplace(*checkpoint, runs, job.team());
    checkpoint->on_save([&saved] {
      if (saved) {
        saved->save();
      }
    });
    after_round = [checkpoint](const Merge& merge) {
      if (merge.bound().rows() != 0 && checkpoint->is_due()) {
        checkpoint->save(checkpoint->state().bookmark, merge.bound());
      }
    };
  }
  collect_runs(job, plan.input(), wanted, {{}, step.keys}, step.most_rows, runs);
  saved.reset();
  push_sorted(job, runs, "sort", width, consumer, after_round);
  if (checkpoint != nullptr) {
    checkpoint->stop_saving();
  }
}

}  // namespace quern::detail
