#include "exec/shuffling.h"

#include <utility>

#include "shuffle/leaders.h"

namespace quern::detail {
namespace {

class Partitioner final : public Consumer {
 public:
  Partitioner(const std::vector<bool>& wanted, bool with_numbers, Partitions& partitions,
              std::size_t threads)
      : wanted_(wanted), with_numbers_(with_numbers), partitions_(partitions), numbers_(threads) {}

  void consume(const Task& task, const Batch& batch) override {
    partitions_.add(task.thread, with_numbers_ ? numbered(batch, wanted_, numbers_, task)
                                               : keep_columns(batch, wanted_));
  }

  bool end_round() override {
    partitions_.exchange();
    return true;
  }

  bool holds_rounds() const override { return true; }

 private:
  const std::vector<bool>& wanted_;
  bool with_numbers_;
  Partitions& partitions_;
  RowNumbers numbers_;
};

}  // namespace

Batch numbered(const Batch& batch, const std::vector<bool>& wanted, RowNumbers& numbers,
               const Task& task) {
  Batch rows = keep_columns(batch, wanted);
  rows.add(numbers.next(task, batch.rows()));
  return rows;
}

void fill_runs(Job& job, Runs& runs, const std::function<void()>& fill) {
  Ledger ledger(job.checkpoint, "sorted rows");
  ledger.restore([&runs](const SavedBlocks& saved, std::size_t) { runs.adopt(saved); });
  ledger.on_save([&, saved = runs.so_far().size()]() mutable {
    runs.flush(job.team());
    const std::span fresh = runs.so_far().subspan(std::exchange(saved, runs.so_far().size()));
    job.team().for_each(fresh.size(),
                        [&](std::size_t i, std::size_t) { ledger.put(runs.save(fresh[i]), 0); });
  });
  ledger.once(fill);
}

std::uint64_t kept_for_merge(Job& job, const Runs& runs, std::uint64_t unsorted_bytes) {
  const std::size_t threads = job.team().threads();
  return (runs.bytes() + unsorted_bytes) /
         std::max<std::size_t>(runs.depth(64 * threads) / threads, 1);
}

void collect_numbered(Job& job, const Plan& input, const std::vector<bool>& wanted,
                      const OnBatch& on_batch, std::function<std::uint64_t()> kept_bytes) {
  RowNumbers numbers(job.team().threads());
  Collector collector(
      [&](const Task& task, const Batch& batch) {
        on_batch(task, numbered(batch, wanted, numbers, task));
      },
      std::move(kept_bytes));
  execute(job, input, collector);
}

void collect_runs(Job& job, const Plan& input, const std::vector<bool>& wanted,
                  const SeriesOrder& order, std::uint64_t most_rows, Runs& runs) {
  std::vector<Leaders> leaders;
  while (most_rows != no_limit && !order.along.empty() && leaders.size() < job.team().threads()) {
    leaders.emplace_back(order.keys, order.along[0], most_rows, job.workspace().run_bytes);
  }
  const auto add = [&](const Task& task, const Batch& batch) {
    runs.add(task.thread, leaders.empty() ? batch : leaders[task.thread].admit(batch));
  };
  collect_numbered(job, input, wanted, add, [&] { return kept_for_merge(job, runs, 0); });
}

void collect_partitions(Job& job, const Plan& input, const std::vector<bool>& wanted,
                        Partitions& partitions, bool with_numbers) {
  Ledger ledger(job.checkpoint, "partitions");
  ledger.restore([&](const SavedBlocks& saved, std::size_t) { partitions.adopt(saved); });
  ledger.on_save([&] { partitions.save([&](std::string_view piece) { ledger.put(piece, 0); }); });
  Partitioner partitioner(wanted, with_numbers, partitions, job.team().threads());
  ledger.once([&] { execute(job, input, partitioner); });
}

void for_whole_splits(Job& job, const Plan& input, const std::vector<bool>& wanted,
                      Consumer& consumer, const OnBatch& on_split) {
  RowNumbers numbers(job.team().threads());
  std::vector<BatchBuffer> held(job.team().threads());
  Step step(
      consumer,
      [&](const Task& task, const Batch& batch) {
        held[task.thread].append(numbered(batch, wanted, numbers, task));
      },
      [&](const Task& task) {
        // Whoever gets the rows may keep them, so the buffer is not used again.
        if (const Batch rows = std::exchange(held[task.thread], {}).view(); rows.rows() != 0) {
          on_split(task, rows);
        }
      });
  execute(job, input, step);
}

void push_sorted(Job& job, Runs& runs, std::string phase, std::size_t width, Consumer& consumer,
                 Movable movable) {
  job.recorder().start_phase(std::move(phase));
  Merge merge(runs, job.cluster(), job.team());
  run_merge(job, merge, movable, consumer, [&](std::size_t slice, const Task& task) {
    for_merged(merge.take_pieces(slice), merge.keys(), [&](const Batch& rows) {
      job.recorder().count_rows(rows.rows());
      push(consumer, task, columns_of(rows, 0, width));
    });
  });
}

void push_in_order(Job& job, const SortKeys& numbers, std::uint64_t limit, std::string phase,
                   std::size_t width, Consumer& consumer,
                   const std::function<void(Consumer&)>& produce) {
  Runs runs(job.workspace(), numbers, job.team().threads(), limit);
  Collector collector([&](const Task& task, const Batch& batch) { runs.add(task.thread, batch); });
  fill_runs(job, runs, [&] { produce(collector); });
  push_sorted(job, runs, std::move(phase), width, consumer);
}

}  // namespace quern::detail
