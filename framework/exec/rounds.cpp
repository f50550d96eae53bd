#include "exec/rounds.h"

#include <algorithm>

#include "exec/misread.h"
#include "expr/loops.h"
#include "shuffle/merge.h"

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

bool run_round(Job& job, Consumer& consumer, std::size_t count,
               const std::function<std::uint64_t(std::size_t)>& split_of,
               const std::function<void(std::size_t, const Task&)>& work) {
  const auto failure = job.team().try_each(count + 1, [&](std::size_t turn, std::size_t thread) {
    if (turn == 0) {
      consumer.catch_up();
      return;
    }
    const std::size_t index = turn - 1;
    const Task task{split_of(index), thread};
    work(index, task);
    consumer.end_split(task);
    if (thread == 0) {
      job.cluster().poll();
    }
  });
  const std::uint64_t own_failed = failure ? split_of(failure->task - 1) : no_limit;
  const std::uint64_t first_failed = job.cluster().min(own_failed);
  if (first_failed == no_limit) {
    return consumer.end_round();
  }
  if (!consumer.end_early(first_failed)) {
    const bool is_own = own_failed == first_failed;
    start_over_if_misread(job, is_own ? failure->exception : nullptr);
    if (is_own) {
      std::rethrow_exception(failure->exception);
    }
    job.cluster().barrier();  // throws the failed rank's error
  }
  return false;
}

MergeMark::MergeMark(Job& job, Merge& merge, std::size_t keys)
    : job_(job), merge_(merge), ledger_(job.checkpoint, "a merge") {
  if (WireReader in(ledger_.mark()); !in.done()) {
    splits = in.get<std::uint64_t>();
    merge.skip_to(in.get_batch(), keys);
  }
  ledger_.on_save([this] {
    Bytes mark;
    put(mark, splits);
    put_batch(mark, merge_.bound());
    ledger_.set_mark(std::move(mark));
  });
}

void MergeMark::end_round() {
  if (merge_.bound().rows() != 0) {
    job_.offer_save();
  }
  job_.recorder().progress(merge_.progress());
}

void run_merge(Job& job, Merge& merge, Consumer& consumer,
               const std::function<void(std::size_t, const Task&)>& work,
               const std::function<void()>& prepare) {
  MergeMark mark(job, merge, merge.keys().size());
  const auto split_of = [&](std::size_t slice) {
    return mark.splits + job.cluster().rank() * merge.slices() + slice;
  };
  while (merge.next_round()) {
    if (prepare) {
      prepare();
    }
    if (!run_round(job, consumer, merge.slices(), split_of, work)) {
      return;
    }
    mark.splits += job.cluster().size() * merge.slices();
    mark.end_round();
  }
}

}  // namespace quern::detail
