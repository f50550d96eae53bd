#include "exec/join/join.h"

#include <mutex>

#include "exec/shuffling.h"

namespace quern::detail {
namespace {

// The row numbers are only for the join itself to ask for.
JoinSide join_side(const Plan& plan, std::size_t input, const std::vector<std::size_t>& keys,
                   bool keeps_unmatched) {
  const std::size_t start = input == 0 ? 0 : plan.input().schema().size() + 1;
  const std::size_t numbers = start + plan.inputs()[input].schema().size();
  JoinSide side{{}, keys, {}, keeps_unmatched};
  for (std::size_t i = start; i <= numbers; ++i) {
    side.types.push_back(plan.schema()[i].type);
    side.wanted.push_back(i != numbers && plan.needs().columns[i]);
  }
  return side;
}

}  // namespace

void run_step(Job& job, const Plan& plan, const Join& step, Consumer& consumer) {
  BlockStore store(job.workspace());
  JoinRun run{job,
              plan.input(),
              join_side(plan, 0, step.left_keys, step.keeps_left()),
              join_side(plan, 1, step.right_keys, step.keeps_right()),
              plan.needs(),
              consumer,
              store,
              {}};
  run.left.pairs = step.kind == Join::Kind::Semi   ? JoinTable::Pairs::First
                   : step.kind == Join::Kind::Anti ? JoinTable::Pairs::None
                                                   : JoinTable::Pairs::All;
  if (const std::optional<PickedFrom> right =
          step.looks_up ? origin_of(plan.inputs()[1]) : std::nullopt) {
    look_up_join(run, *right);
    return;
  }
  std::mutex mutex;
  std::uint64_t bytes = 0;
  collect_numbered(job, plan.inputs()[1], run.right.needed(), [&](const Task&, const Batch& batch) {
    Block block = store.put(batch);
    const std::scoped_lock lock(mutex);
    bytes += batch.bytes();
    run.right_blocks.push_back(std::move(block));
  });
  bytes = job.cluster().sum(bytes);
  if (bytes <= job.workspace().table_bytes) {
    broadcast_join(run);
  } else {
    shuffle_join(run, bytes);
  }
}

}  // namespace quern::detail
