#include <algorithm>
#include <utility>

#include "exec/join/join.h"
#include "exec/shuffling.h"

namespace quern::detail {
namespace {

// So many that the right side of each fits the cache, but not so many that blocks become tiny.
std::size_t count_partitions(Job& job, std::uint64_t right_bytes) {
  const Workspace& workspace = job.workspace();
  const std::uint64_t wanted = 4 * right_bytes / job.cluster().size() / workspace.run_bytes;
  return std::clamp<std::uint64_t>(
      wanted, workspace.slices,
      std::max<std::uint64_t>(workspace.slices, workspace.round_bytes >> 14));
}

void deal_right(JoinRun& run, HeldSide& right, Partitions& partitions) {
  std::span<HeldSide::Part> rest = right.parts();
  while (run.job.cluster().sum(rest.size()) != 0) {
    std::size_t count = 0;
    for (std::size_t bytes = 0; count < rest.size() && bytes < run.job.workspace().round_bytes;) {
      bytes += rest[count].block.bytes + rest[count].rows * sizeof(std::int64_t);
      ++count;
    }
    run.job.team().for_each(count, [&](std::size_t i, std::size_t thread) {
      partitions.add(thread, right.take_numbered(rest[i]));
    });
    rest = rest.subspan(count);
    partitions.exchange();
  }
}

// Takes blocks from the end of `blocks`, up to about `bytes`.
Batch take_blocks(const BlockStore& store, std::vector<Block>& blocks, std::size_t bytes) {
  BatchBuffer rows;
  for (std::size_t taken = 0; !blocks.empty() && taken <= bytes; blocks.pop_back()) {
    rows.append(store.get(blocks.back()));
    taken += blocks.back().bytes;
  }
  return rows.view();
}

// One key may have more right rows than fit. They then come in chunks, each past all left rows.
void join_partition(const JoinRun& run, Partitions& left, Partitions& right, std::size_t index,
                    const std::function<void(const Batch&)>& on_rows) {
  const std::vector<Block> left_blocks = left.take(index);
  std::vector<Block> right_blocks = right.take(index);
  std::vector<LeftMatches> matches(left_blocks.size(), LeftMatches(0));
  const std::size_t chunk_bytes = run.job.workspace().table_bytes / run.job.most_threads();
  do {
    Joiner joiner(run.rule, take_blocks(right.store(), right_blocks, chunk_bytes));
    for (std::size_t i = 0; i < left_blocks.size(); ++i) {
      const Batch rows = left.store().get(left_blocks[i]);
      matches[i].is_matched.resize(rows.rows());
      run.job.recorder().count_rows(right_blocks.empty() ? rows.rows() : 0);
      joiner.join(rows, matches[i], right_blocks.empty(),
                  [&](const Batch& joined, RowSpan) { on_rows(joined); });
    }
    RowList unmatched;
    for (std::uint32_t row = 0; run.rule.step.keeps_right() && row < joiner.right_rows(); ++row) {
      if (!joiner.was_matched(row)) {
        unmatched.push_back(row);
      }
    }
    if (!unmatched.empty()) {
      on_rows(joiner.unmatched(unmatched));
    }
  } while (!right_blocks.empty());
}

// Pushes the joined rows in no particular order, and all in one round.
void join_partitions(JoinRun& run, HeldSide& held, Consumer& consumer) {
  Job& job = run.job;
  const std::size_t count = count_partitions(job, held.bytes());
  Partitions right(job.workspace(), job.cluster(), job.team(), run.rule.right.keys, count);
  Partitions left(job.workspace(), job.cluster(), job.team(), run.rule.left.keys, count);
  deal_right(run, held, right);
  collect_partitions(job, run.left_input, run.rule.left.needed, left);
  job.recorder().start_phase("join");
  run_round(
      job, consumer, count, [&](std::size_t index) { return job.cluster().rank() * count + index; },
      [&](std::size_t index, const Task& task) {
        join_partition(run, left, right, index,
                       [&](const Batch& rows) { push(consumer, task, rows); });
      });
}

}  // namespace

void shuffle_join(JoinRun& run, HeldSide& held) {
  if (!run.needs().order && !run.consumer.holds_rounds()) {
    join_partitions(run, held, run.consumer);
    return;
  }
  Runs runs(run.job.workspace(), run.number_rows(), run.job.team().threads(), run.needs().limit);
  Collector collector([&](const Task& task, const Batch& batch) { runs.add(task.thread, batch); });
  join_partitions(run, held, collector);
  push_sorted(run.job, runs, "sort joined rows", run.width(), run.consumer);
}

}  // namespace quern::detail
