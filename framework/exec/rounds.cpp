#include "exec/rounds.h"

#include <algorithm>
#include <mutex>

#include "cluster/backlog.h"
#include "exec/misread.h"
#include "expr/loops.h"

namespace quern::detail {

void push(Consumer& consumer, const Task& task, const Batch& batch, const Faults& faults) {
  Team::heed_stop_in_task();
  const std::size_t good_rows = faults.empty() ? batch.rows() : earliest(faults).row;
  for (std::size_t begin = 0; begin < good_rows;) {
    const std::size_t count = good_rows - begin < 2 * batch_rows || consumer.takes_long_batches()
                                  ? good_rows - begin
                                  : batch_rows;
    try {
      consumer.consume(task, slice(batch, begin, count));
    } catch (RowError& error) {
      error.fault.row += static_cast<std::uint32_t>(begin);
      throw;
    }
    begin += count;
  }
  if (!faults.empty()) {
    throw RowError(earliest(faults));
  }
}

void push_selected(Consumer& consumer, const Task& task, const Batch& batch, RowSpan origins,
                   const Faults& faults) {
  try {
    push(consumer, task, batch, faults);
  } catch (RowError& error) {
    error.fault.row = origins[error.fault.row];
    throw;
  }
}

std::int64_t RowNumbers::first_of_next(const Task& task, std::size_t rows) {
  Cursor& cursor = cursors_[task.thread];
  const std::uint64_t first = cursor.split == task.split ? cursor.rows : 0;
  cursor = {task.split, first + rows};
  if (cursor.rows >> 32 != 0 || task.split >> 31 != 0) {
    throw Error("a step has more than the limit of 2^31 splits of 2^32 rows");
  }
  return static_cast<std::int64_t>(task.split << 32 | first);
}

ColumnPtr RowNumbers::next(const Task& task, std::size_t rows) {
  const auto first = static_cast<std::size_t>(first_of_next(task, rows));
  return share(tabulate(Type::Int64, rows, [first](std::size_t row) { return first + row; }));
}

bool run_round(Job& job, Consumer& consumer, std::unique_ptr<Backlog> backlog,
               const std::function<void(const Task&)>& work) {
  std::mutex mutex;
  std::uint64_t own_failed = no_limit;
  std::exception_ptr failure;
  const auto run_splits = [&](std::size_t turn, std::size_t thread) {
    if (turn == 0) {
      consumer.catch_up();
    }
    while (const std::optional<std::uint64_t> split = backlog->next()) {
      Team::heed_stop_in_task();
      try {
        work({*split, thread});
        consumer.end_split({*split, thread});
      } catch (...) {
        backlog->drop_from(*split);
        const std::scoped_lock lock(mutex);
        failure = *split < own_failed ? std::current_exception() : failure;
        own_failed = std::min(own_failed, *split);
      }
      if (thread == 0) {
        job.cluster().poll();
      }
    }
  };
  do {
    job.team().for_each(std::min(job.team().threads(), backlog->size() + 1), run_splits);
  } while (!failure && backlog->refill());
  const std::uint64_t first_failed = job.cluster().min(own_failed);
  backlog.reset();
  if (first_failed == no_limit) {
    return consumer.end_round();
  }
  if (!consumer.end_early(first_failed)) {
    const bool is_own = own_failed == first_failed;
    start_over_if_misread(job, is_own ? failure : nullptr);
    if (is_own) {
      std::rethrow_exception(failure);
    }
    job.cluster().barrier();  // throws the failed rank's error
  }
  return false;
}

bool run_round(Job& job, Consumer& consumer, std::size_t count,
               const std::function<std::uint64_t(std::size_t)>& split_of,
               const std::function<void(std::size_t, const Task&)>& work) {
  std::vector<std::uint64_t> splits(count);
  std::ranges::transform(all_rows(count), splits.begin(), split_of);
  return run_round(
      job, consumer, std::make_unique<Backlog>(job.cluster(), splits, 0), [&](const Task& task) {
        work(
            static_cast<std::size_t>(std::ranges::lower_bound(splits, task.split) - splits.begin()),
            task);
      });
}

}  // namespace quern::detail
