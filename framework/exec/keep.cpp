#include "exec/keep.h"

#include <algorithm>

#include "exec/execute.h"
#include "exec/rounds.h"

namespace quern::detail {

void Keeper::consume(const Task& task, const Batch& batch) {
  Block block = kept_->store.put(batch);
  const std::scoped_lock lock(mutex_);
  auto& [rows, blocks] = kept_->own[task.split];
  rows += batch.rows();
  blocks.push_back(std::move(block));
}

void Keeper::flush() {
  Bytes own;
  for (const auto& [split, content] : kept_->own) {
    put(own, KeptRows::Entry{split, engine_.cluster().rank(), content.first});
  }
  for (const Bytes& theirs : engine_.cluster().all_gather(own)) {
    for (WireReader in(theirs); !in.done();) {
      kept_->all.push_back(in.get<KeptRows::Entry>());
    }
  }
  std::ranges::sort(kept_->all, {}, &KeptRows::Entry::split);
}

const KeptRows& keep_rows(Job& job, const Plan& plan) {
  std::shared_ptr<const KeptRows>& kept = job.kept[plan.as<Keep>()->token.get()];
  if (!kept) {
    Keeper keeper(job.engine());
    keeper.prepare(plan.schema(), {});
    Step trimmed(keeper, [&](const Task& task, const Batch& batch) {
      keeper.consume(task, keep_columns(batch, plan.input().needs().columns));
    });
    execute(job, plan.input(), trimmed);
    keeper.flush();
    kept = keeper.kept();
  }
  return *kept;
}

void run_step(Job& job, const Plan& plan, const Keep& /*step*/, Consumer& consumer) {
  const KeptRows& kept = keep_rows(job, plan);
  job.recorder().start_phase("read held rows");
  const std::size_t per_round = job.workspace().slices * job.cluster().size();
  for (std::size_t first = 0; first < kept.all.size(); first += per_round) {
    std::vector<std::uint64_t> own;
    for (std::size_t i = first; i < std::min(first + per_round, kept.all.size()); ++i) {
      if (kept.all[i].rank == job.cluster().rank()) {
        own.push_back(i);
      }
    }
    const auto push_split = [&](std::size_t, const Task& task) {
      for (const Block& block : kept.own.at(kept.all[task.split].split).second) {
        push(consumer, task, keep_columns(kept.store.get(block), plan.needs().columns));
      }
    };
    if (!run_round(
            job, consumer, own.size(), [&](std::size_t i) { return own[i]; }, push_split)) {
      return;
    }
  }
}

}  // namespace quern::detail
