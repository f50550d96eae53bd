#include "cluster/team.h"

#include <omp.h>

#include <atomic>
#include <mutex>
#include <utility>

#include "quern/error.h"

namespace quern::detail {
namespace {

thread_local const Team* team_of_thread = nullptr;

}  // namespace

void Team::heed_stop() const {
  if (stop_ != nullptr && *stop_) {
    throw Error("stopped");
  }
}

void Team::heed_stop_in_task() {
  if (team_of_thread != nullptr) {
    team_of_thread->heed_stop();
  }
}

std::optional<Team::Failure> Team::try_each(std::size_t count, const Work& work) const {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::optional<Failure> first;
  const auto claim_tasks = [&](std::size_t thread) noexcept {
    const Team* const outer = std::exchange(team_of_thread, this);
    for (std::size_t task = next++; task < count; task = next++) {
      try {
        heed_stop();
        work(task, thread);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(mutex);
        if (!first || task < first->task) {
          first = {task, std::current_exception()};
        }
      }
    }
    team_of_thread = outer;
  };
  const bool is_outermost = !is_at_work_;
  if (is_outermost) {
    is_at_work_ = true;
  }
  const double start = omp_get_wtime();
  if (threads_ == 1 || count <= 1) {
    claim_tasks(0);
  } else {
#pragma omp parallel num_threads(static_cast<int>(threads_))
    claim_tasks(static_cast<std::size_t>(omp_get_thread_num()));
  }
  if (is_outermost) {
    is_at_work_ = false;
    busy_seconds_ += omp_get_wtime() - start;
  }
  heed_stop();
  return first;
}

void Team::for_each(std::size_t count, const Work& work) const {
  if (const auto failure = try_each(count, work)) {
    std::rethrow_exception(failure->exception);
  }
}

}  // namespace quern::detail
