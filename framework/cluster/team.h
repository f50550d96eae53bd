#pragma once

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

  explicit Team(std::size_t threads = 1) : threads_(threads) {}

  std::size_t threads() const { return threads_; }
  /// How long it has been at work.
  double busy_seconds() const { return busy_seconds_; }

  /// Runs tasks 0 to `count`, which threads claim in order. Returns the first task that threw: all
  /// before it have finished, and later ones may not have run.
  std::optional<Failure> try_each(std::size_t count, const Work& work) const;

  /// The same, but throws that task's exception.
  void for_each(std::size_t count, const Work& work) const;

  /// Whether it is running tasks, which must make no collective call.
  bool is_at_work() const { return is_at_work_; }

 private:
  std::size_t threads_;
  // Only the call that has started the work writes these.
  mutable bool is_at_work_ = false;
  mutable double busy_seconds_ = 0;
};

}  // namespace quern::detail
