// The steps that treat each row by itself.

#include <utility>

#include "columns/building.h"
#include "exec/execute.h"
#include "exec/rounds.h"
#include "exec/selection.h"

namespace quern::detail {
namespace {

/// Passes a split's batches on as longer ones, of at least so many rows where memory allows.
class BatchJoiner {
 public:
  BatchJoiner(Job& job, std::size_t least_rows, OnBatch on_rows)
      : least_rows_(least_rows),
        most_bytes_(job.workspace().run_bytes),
        on_rows_(std::move(on_rows)),
        lanes_(job.team().threads()) {}

  void add(const Task& task, const Batch& batch) {
    Lane& lane = lanes_[task.thread];
    if (lane.split != task.split) {
      lane = {task.split};
    }
    lane.batches.push_back(batch);
    lane.rows += batch.rows();
    lane.bytes += batch.bytes();
    if (lane.rows >= least_rows_ || lane.bytes >= most_bytes_) {
      flush(task);
    }
  }

  void flush(const Task& task) {
    if (Lane& lane = lanes_[task.thread]; lane.rows != 0 && lane.split == task.split) {
      const Batch rows = concat(std::exchange(lane, {}).batches);
      on_rows_(task, rows);
    }
  }

 private:
  struct Lane {
    std::uint64_t split = 0;  // which may have failed, and left its rows
    std::vector<Batch> batches = {};
    std::size_t rows = 0;
    std::size_t bytes = 0;
  };

  std::size_t least_rows_;
  std::size_t most_bytes_;
  OnBatch on_rows_;
  std::vector<Lane> lanes_;
};

}  // namespace

void run_step(Job& job, const Plan& plan, const Filter& step, Consumer& consumer) {
  const Selection selection(step.conditions, plan.needs().columns);
  const Selection::OnDropped count = [&](std::size_t rows) {
    if (rows != 0 && !step.reason.empty()) {
      job.recorder().count_left_out(step.reason, rows);
    }
  };
  Step filter(consumer, [&](const Task& task, const Batch& batch) {
    selection.push(batch, consumer, task, count);
  });
  execute(job, plan.input(), filter);
}

void run_step(Job& job, const Plan& plan, const Project& step, Consumer& consumer) {
  std::vector<ExprPtr> wanted(step.values.size());
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    wanted[i] = plan.needs().columns[i] ? step.values[i] : nullptr;
  }
  Step project(consumer, [&](const Task& task, const Batch& batch) {
    Faults faults;
    const Batch computed = evaluate(wanted, batch, faults);
    push(consumer, task, computed, faults);
  });
  execute(job, plan.input(), project);
}

void run_step(Job& job, const Plan& plan, const MapRows& step, Consumer& consumer) {
  const auto names = std::make_shared<const Schema>(plan.input().schema());
  const auto map = [&](const Task& task, const Batch& batch) {
    BatchBuilder out =
        Building::start(plan.schema(), [&](const Batch& rows) { push(consumer, task, rows); });
    try {
      step.function(Batch(batch.rows(), batch.columns(), names), out);
      Building::flush(out);
      job.recorder().count(out);
    } catch (const RowError& error) {
      throw Error(error.fault.cause, error.fault.hint);  // Its row is none of the input's.
    }
  };
  BatchJoiner joiner(job, step.least_rows, map);
  Step mapper(
      consumer, [&](const Task& task, const Batch& batch) { joiner.add(task, batch); },
      [&](const Task& task) { joiner.flush(task); });
  execute(job, plan.input(), mapper);
}

}  // namespace quern::detail
