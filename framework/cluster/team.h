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
  /// How long the calling thread has had teams at work.
  static double busy_seconds();

  /// Runs tasks 0 to `count`, which threads claim in order. Returns the first task that threw: all
  /// before it have finished, and later ones may not have run.
  std::optional<Failure> try_each(std::size_t count, const Work& work) const;

  /// The same, but throws that task's exception.
  void for_each(std::size_t count, const Work& work) const;

  /// Whether the calling thread is running a task, and so must make no collective call.
  static bool is_in_task();

 private:
  std::size_t threads_;
};

}  // namespace quern::detail
