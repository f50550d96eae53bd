#pragma once

#include <chrono>
#include <mutex>
#include <string>

#include "quern/builder.h"
#include "quern/summary.h"

namespace quern::detail {

class Checkpoint;
class Engine;

/// Keeps this rank's counts and times for a job, and reports its progress.
class Recorder {
 public:
  /// Progress is noted in `reported` too, if that is given.
  Recorder(Engine& engine, Checkpoint* reported) : engine_(engine), reported_(reported) {}

  /// Forgets the counts of an attempt that has to start over, but not its time.
  void start_over();

  /// All ranks start the same phases. Each ends the one before.
  void start_phase(std::string name);
  void add_input(std::string description);
  void progress(double fraction) const;

  /// For many threads.
  void count_rows(std::uint64_t rows);
  void count_input(std::uint64_t rows, std::uint64_t bytes);
  void count_written(std::uint64_t rows);
  void count_unmatched(std::uint64_t rows);
  void count_left_out(const std::string& reason, std::uint64_t rows);
  void count_replaced(const std::string& column, std::uint64_t values);
  void count(const std::string& counter, std::int64_t amount);
  void count(const BatchBuilder& counted);

  /// The counts of all ranks, which is collective; and the way to add such counts to this rank's.
  std::string all_counts();
  void add_counts(std::string_view bytes);

  /// The totals of all ranks. Collective.
  Summary finish_job();

 private:
  using Clock = std::chrono::steady_clock;

  /// Counters that only grow. A phase is the difference of two readings.
  struct Reading {
    Clock::time_point time;
    double busy_seconds;
    std::uint64_t sent;
    std::uint64_t messages;
    std::uint64_t spilled;
  };

  Reading read_counters() const;
  void end_phase();

  Engine& engine_;
  Checkpoint* reported_;
  std::mutex mutex_;
  Summary own_;
  std::vector<double> busy_seconds_;  // for each phase that has ended
  Clock::time_point job_start_ = Clock::now();
  Reading phase_start_{};
};

}  // namespace quern::detail
