#include "exec/rounds.h"

#include <algorithm>

#include "exec/misread.h"
#include "expr/loops.h"
#include "shuffle/merge.h"

namespace quern::detail {

void push(Consumer& consumer, const Task& task, const Batch& batch, const Faults& faults) {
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

bool run_round(Job& job, Consumer& consumer, std::size_t count,
               const std::function<std::uint64_t(std::size_t)>& split_of,
               const std::function<void(std::size_t, const Task&)>& work) {
  const auto failure = job.team().try_each(count, [&](std::size_t index, std::size_t thread) {
    const Task task{split_of(index), thread};
    work(index, task);
    consumer.end_split(task);
  });
  const std::uint64_t first_failed =
      job.cluster().min(failure ? split_of(failure->task) : no_limit);
  if (first_failed == no_limit) {
    return consumer.end_round();
  }
  if (!consumer.end_early(first_failed)) {
    const bool is_own = failure && split_of(failure->task) == first_failed;
    start_over_if_misread(job, is_own ? failure->exception : nullptr);
    if (is_own) {
      std::rethrow_exception(failure->exception);
    }
    job.cluster().barrier();  // throws the failed rank's error
  }
  return false;
}

void run_merge(Job& job, Merge& merge, Consumer& consumer,
               const std::function<void(std::size_t, const Task&)>& work,
               const std::function<void()>& prepare,
               const std::function<void(const Merge&)>& after_round) {
  std::uint64_t first = job.cluster().rank() * merge.slices();
  while (merge.next_round()) {
    if (prepare) {
      prepare();
    }
    if (!run_round(
            job, consumer, merge.slices(), [first](std::size_t slice) { return first + slice; },
            work)) {
      return;
    }
    first += job.cluster().size() * merge.slices();
    if (after_round) {
      after_round(merge);
    }
    job.recorder().progress(merge.progress());
  }
}

}  // namespace quern::detail
