#include "runtime/shuffling.h"

#include "runtime/engine.h"
#include "shuffle/merge.h"

namespace quern::detail {
namespace {

class Partitioner final : public Consumer {
 public:
  Partitioner(const std::vector<bool>& wanted, Partitions& partitions, std::size_t threads)
      : wanted_(wanted), partitions_(partitions), numbers_(threads) {}

  void consume(const Task& task, const Batch& batch) override {
    partitions_.add(task.thread, numbered(batch, wanted_, numbers_, task));
  }

  bool end_round() override {
    partitions_.exchange();
    return true;
  }

  bool holds_rounds() const override { return true; }

 private:
  const std::vector<bool>& wanted_;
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

void collect_numbered(Engine& engine, Operator& input, const std::vector<bool>& wanted,
                      const OnBatch& on_batch) {
  RowNumbers numbers(engine.team().threads());
  Collector collector([&](const Task& task, const Batch& batch) {
    on_batch(task, numbered(batch, wanted, numbers, task));
  });
  input.run({wanted}, collector);
}

void collect_partitions(Engine& engine, Operator& input, const Demand& demand,
                        Partitions& partitions) {
  Partitioner partitioner(demand.columns, partitions, engine.team().threads());
  input.run(demand, partitioner);
}

void push_sorted(Engine& engine, Runs& runs, std::string phase, std::size_t width,
                 Consumer& consumer) {
  engine.recorder().start_phase(std::move(phase));
  Merge merge(runs, engine.cluster(), engine.team());
  run_merge(engine, merge, consumer, [&](std::size_t slice, const Task& task) {
    if (const Batch rows = merge.take_slice(slice); rows.rows() != 0) {
      engine.recorder().count_rows(rows.rows());
      push(consumer, task, columns_of(rows, 0, width));
    }
  });
}

}  // namespace quern::detail
