#include "exec/join/join.h"

#include <mutex>

#include "exec/shuffling.h"

namespace quern::detail {

void run_step(Job& job, const Plan& plan, const Join& step, Consumer& consumer) {
  BlockStore store(job.workspace());
  JoinRun run{job, plan, plan.input(), JoinRule(plan), consumer, store};
  if (const std::optional<PickedFrom> right =
          step.looks_up ? origin_of(plan.inputs()[1]) : std::nullopt) {
    look_up_join(run, *right);
    return;
  }
  std::mutex mutex;
  std::uint64_t bytes = 0;
  std::uint64_t rows = 0;
  collect_numbered(job, plan.inputs()[1], run.rule.right.needed,
                   [&](const Task&, const Batch& batch) {
                     Block block = store.put(batch);
                     const std::scoped_lock lock(mutex);
                     bytes += batch.bytes();
                     rows += batch.rows();
                     run.right_blocks.push_back(std::move(block));
                   });
  bytes = job.cluster().sum(bytes);
  filter_by_keys(run, job.cluster().sum(rows));
  if (bytes <= job.workspace().table_bytes) {
    broadcast_join(run);
  } else {
    shuffle_join(run, bytes);
  }
}

}  // namespace quern::detail
