#include "cluster/team.h"

#include <omp.h>

#include <atomic>
#include <mutex>

namespace quern::detail {

namespace {

thread_local int open_tasks = 0;
thread_local double seconds_at_work = 0;

}  // namespace

double Team::busy_seconds() { return seconds_at_work; }

bool Team::is_in_task() { return open_tasks != 0; }

std::optional<Team::Failure> Team::try_each(std::size_t count, const Work& work) const {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::optional<Failure> first;
  const auto claim_tasks = [&](std::size_t thread) noexcept {
    ++open_tasks;
    for (std::size_t task = next++; task < count; task = next++) {
      try {
        work(task, thread);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(mutex);
        if (!first || task < first->task) {
          first = {task, std::current_exception()};
        }
      }
    }
    --open_tasks;
  };
  const double start = omp_get_wtime();
  if (threads_ == 1 || count <= 1) {
    claim_tasks(0);
  } else {
#pragma omp parallel num_threads(static_cast<int>(threads_))
    claim_tasks(static_cast<std::size_t>(omp_get_thread_num()));
  }
  seconds_at_work += omp_get_wtime() - start;
  return first;
}

void Team::for_each(std::size_t count, const Work& work) const {
  if (const auto failure = try_each(count, work)) {
    std::rethrow_exception(failure->exception);
  }
}

}  // namespace quern::detail
