#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "quern/error.h"

namespace quern {

namespace detail {
class Cluster;
class Engine;
}  // namespace detail

/// The library's version, such as "0.1.0".
std::string_view version();

/// How far a job has come. `phase` is valid only during the call that gets it.
struct Progress {
  std::string_view phase;
  double fraction = 0;  ///< of this phase, from 0 to 1
};

/// What a rank last reported.
struct RankStatus {
  std::size_t rank = 0;
  std::string host;
  std::string phase;    ///< "done" at the end
  double fraction = 0;  ///< of the phase
  std::uint64_t rows_read = 0;
  std::uint64_t bytes_read = 0;
  std::uint64_t peak_memory = 0;
  std::chrono::seconds age = {};  ///< of this report
};

/// How a rank runs jobs. Only `today` can change a result. Zero and empty mean the default.
struct Settings {
  /// Default: OMP_NUM_THREADS, else this rank's fair share of the CPUs that it may use.
  std::size_t threads = 0;
  /// Bytes of rows that a rank holds before it spills. Default: a share of the node's or cgroup's.
  std::uint64_t memory = 0;
  /// The folder to spill to. Default: TMPDIR, else /tmp.
  std::string scratch = {};
  /// Bytes of input in a split.
  std::uint64_t split_size = 0;
  /// Called now and then, on rank 0's main thread.
  std::function<void(const Progress&)> on_progress = {};
  /// Spells the options that a summary or a file of rejects names. Default: for C++.
  Speller speller = {};
  /// Any thread or signal handler may set it. While it is set, jobs soon throw, and publish
  /// nothing.
  const std::atomic<bool>* stop = nullptr;
  /// Called as `on_progress` is, but on every rank.
  std::function<void(const RankStatus&)> on_status = {};
  /// What `today()` gives, such as "2024-05-06". Default: the day in UTC.
  std::string today = {};
};

/// This process's place in a job: its rank, threads and memory. It starts MPI only if a launcher
/// such as mpirun started several ranks, and then a process can have only one in its lifetime. Use
/// it from one thread at a time, and keep it alive longer than its datasets.
class Context {
 public:
  explicit Context(const Settings& settings = {});
  /// For `context_on`.
  Context(std::shared_ptr<detail::Cluster> cluster, const Settings& settings);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  /// Replaces the settings for later jobs. All ranks call it.
  void configure(const Settings& settings);
  /// The settings in force, with the defaults for threads, memory and scratch filled in.
  const Settings& settings() const;

  /// From 0 up to `ranks()`, which is 1 without a launcher.
  std::size_t rank() const;
  std::size_t ranks() const;
  /// Whether a launcher started this process, even as the only rank.
  bool launched() const;

  /// What is amiss with the way that the ranks were started, if anything, and how to mend it.
  const std::string& warning() const;

  /// Throws unless all ranks pass the same text. `what` names it, as in "settings". Collective.
  void expect_same(const std::string& text, std::string_view what) const;

  /// Does to the ranks what the end of this context would, which may end MPI. It then stands for
  /// this process alone. Collective.
  void leave_ranks();

  /// For quern's own libraries.
  detail::Engine& engine() const { return *engine_; }

 private:
  std::unique_ptr<detail::Engine> engine_;
};

/// Runs `job` as a program's `main` should. An exception on any rank ends the job on all of them,
/// and one rank prints it, in the words of `speller`. Returns the exit status: 0, 2 for a usage
/// error, else 1.
/// It makes the process ignore SIGPIPE and SIGXFSZ, and has malloc keep freed memory for longer.
int run(const std::function<void(Context&)>& job, const Speller& speller = {});

}  // namespace quern
