#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <optional>

namespace quern::detail {

/// A rank's threads. No exception leaves its OpenMP region.
class Team {
 public:
  using Work = std::function<void(std::size_t task, std::size_t thread)>;

  struct Failure {
    std::size_t task;
    std::exception_ptr exception;
  };

  /// `stop` is as in Settings.
  explicit Team(std::size_t threads = 1, const std::atomic<bool>* stop = nullptr)
      : threads_(threads), stop_(stop) {}

  std::size_t threads() const { return threads_; }
  /// How long it has been at work.
  double busy_seconds() const { return busy_seconds_; }

  /// Runs tasks 0 to `count`, which threads claim in order. Returns the first task that threw: all
  /// before it have finished, and later ones may not have run. Throws if it is to stop.
  std::optional<Failure> try_each(std::size_t count, const Work& work) const;

  /// The same, but throws that task's exception.
  void for_each(std::size_t count, const Work& work) const;

  /// Whether it is running tasks, which must make no collective call.
  bool is_at_work() const { return is_at_work_; }

  /// Throws if it is to stop.
  void heed_stop() const;
  /// The same within a task that may take long, for the team that runs it.
  static void heed_stop_in_task();

 private:
  std::size_t threads_;
  const std::atomic<bool>* stop_;
  // Only the call that has started the work writes these.
  mutable bool is_at_work_ = false;
  mutable double busy_seconds_ = 0;
};

}  // namespace quern::detail
