#include <algorithm>
#include <numeric>
#include <utility>

#include "exec/join/join.h"
#include "exec/partition_rounds.h"
#include "exec/shuffling.h"
#include "shuffle/block_bytes.h"

namespace quern::detail {
namespace {

// So many that the right side of each fits the cache, but not so many that blocks become tiny.
std::size_t count_partitions(Job& job, std::uint64_t right_bytes) {
  const Workspace& workspace = job.workspace();
  const std::uint64_t most = job.cluster().size() * (workspace.round_bytes >> 14);
  return std::max<std::uint64_t>(usual_partitions(job),
                                 std::min(4 * right_bytes / workspace.run_bytes, most));
}

// Takes blocks from the end of `blocks`, up to about `bytes`. A row costs the table some even if it
// has no values.
Batch take_blocks(const BlockStore& store, std::vector<Block>& blocks, std::size_t bytes) {
  std::vector<SharedBytes> wires;
  std::vector<BlockRows> parts;
  for (std::size_t taken = 0; !blocks.empty() && taken <= bytes; blocks.pop_back()) {
    const std::string_view wire = wires.emplace_back(store.get_packed(blocks.back())).view;
    parts.push_back({wire, {0, rows_in_block(wire)}});
    taken += blocks.back().bytes + parts.back().rows.count * sizeof(std::uint64_t);
  }
  return parts.empty() ? Batch() : get_blocks(parts);
}

// Takes as many of the first `blocks` as make a batch, as dealt ones are often small. The same
// blocks always give the same batches.
Batch take_batch(const BlockStore& store, std::span<const Block>& blocks) {
  constexpr std::size_t most_bytes = 256 << 10;
  constexpr std::size_t enough_rows =
      5 * batch_rows / 4;  // With a block more, it is not cut again.
  std::vector<SharedBytes> wires;
  std::vector<BlockRows> parts;
  for (std::size_t rows = 0, bytes = 0;
       !blocks.empty() && rows < enough_rows &&
       (parts.empty() || bytes + blocks.front().bytes <= most_bytes);
       blocks = blocks.subspan(1)) {
    const std::string_view wire = wires.emplace_back(store.get_packed(blocks.front())).view;
    parts.push_back({wire, {0, rows_in_block(wire)}});
    rows += parts.back().rows.count;
    bytes += blocks.front().bytes;
  }
  return get_blocks(parts);
}

// One key may have more right rows than fit. They then come in chunks, each past all left rows.
void join_blocks(const JoinRun& run, const Partitions& left, std::span<const Block> left_blocks,
                 const Partitions& right, std::vector<Block> right_blocks,
                 const std::function<void(const Batch&)>& on_rows) {
  std::vector<LeftMatches> matches(left_blocks.size(), LeftMatches(0));
  const std::size_t chunk_bytes = run.job.workspace().table_bytes / run.job.most_threads();
  do {
    Joiner joiner(run.rule, take_blocks(right.store(), right_blocks, chunk_bytes));
    for (std::span rest = left_blocks; !rest.empty();) {
      LeftMatches& own = matches[left_blocks.size() - rest.size()];
      const Batch rows = take_batch(left.store(), rest);
      own.is_matched.resize(rows.rows());
      run.job.recorder().count_rows(right_blocks.empty() ? rows.rows() : 0);
      joiner.join(rows, own, right_blocks.empty(),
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

// Those whose left rows are so many that each thread should join some with a copy of the right's.
// Each copy would give the unmatched right rows again. Collective.
std::vector<bool> find_crowded(const JoinRun& run, Partitions& left, Partitions& right) {
  const std::vector<std::uint64_t> left_rows = left.sizes();
  const std::vector<std::uint64_t> right_rows = right.sizes();
  const std::uint64_t usual = std::reduce(left_rows.begin(), left_rows.end()) / left_rows.size();
  const std::uint64_t copies = run.job.cluster().size() * run.job.most_threads();
  std::vector<bool> crowded(left_rows.size());
  for (std::size_t i = 0; i < crowded.size() && !run.rule.step.keeps_right() && copies > 1; ++i) {
    crowded[i] = left_rows[i] > 3 * usual + batch_rows && right_rows[i] * copies < 2 * left_rows[i];
  }
  return crowded;
}

// Pushes the joined rows in no particular order, and in rounds of any size.
void join_partitions(JoinRun& run, HeldSide& held, Consumer& consumer) {
  Job& job = run.job;
  Cluster& cluster = job.cluster();
  PartitionRounds rounds(job, count_partitions(job, held.bytes()));
  Partitions right(job.workspace(), cluster, job.team(), by_hash(run.rule.right.keys),
                   rounds.owners());
  Partitions left(job.workspace(), cluster, job.team(), by_hash(run.rule.left.keys),
                  rounds.owners());
  held.deal_to(right, run.rule.gives_numbers);
  left.hold_crowds_back();
  collect_partitions(job, run.left_input, run.rule.left.needed, left, run.rule.gives_numbers);
  job.recorder().start_phase("join");
  const std::vector<bool> crowded = find_crowded(run, left, right);
  std::vector<bool> stay = rounds.done();
  std::transform(stay.begin(), stay.end(), crowded.begin(), stay.begin(), std::logical_or());
  left.settle(stay);
  bool wants_more = rounds.run(consumer, crowded, [&](std::size_t partition, const Task& task) {
    join_blocks(run, left, left.take(partition), right, right.take(partition),
                [&](const Batch& rows) { push(consumer, task, rows); });
  });
  const std::size_t threads = job.most_threads();
  for (std::size_t i = 0, first = crowded.size(); wants_more && i < crowded.size(); ++i) {
    if (!crowded[i] || rounds.done()[i]) {
      continue;
    }
    right.share(i);
    const std::vector<Block> lefts = left.take(i);
    const std::vector<Block> rights = right.take(i);
    const std::size_t tasks = std::min(threads, lefts.size());
    wants_more = run_round(
        job, consumer, tasks, [&](std::size_t t) { return first + cluster.rank() * threads + t; },
        [&](std::size_t t, const Task& task) {
          const std::size_t begin = t * lefts.size() / tasks;
          join_blocks(run, left,
                      std::span(lefts).subspan(begin, (t + 1) * lefts.size() / tasks - begin),
                      right, rights, [&](const Batch& rows) { push(consumer, task, rows); });
        });
    first += cluster.size() * threads;
    rounds.note_done(i);
  }
}

}  // namespace

void shuffle_join(JoinRun& run, HeldSide& held) {
  if (decided(run.job.checkpoint, "a join's order", !run.needs_order())) {
    join_partitions(run, held, run.consumer);
    return;
  }
  push_in_order(run.job, run.number_rows(), run.needs().limit, "sort joined rows", run.width(),
                run.consumer, [&](Consumer& rows) { join_partitions(run, held, rows); });
}

}  // namespace quern::detail
