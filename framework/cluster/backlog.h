#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "cluster/cluster.h"

namespace quern::detail {

/// What must go with a task to another rank, where its number is not enough.
class Cargo {
 public:
  virtual ~Cargo() = default;

  virtual bool may_go(std::uint64_t task) const = 0;
  /// On any thread, while others work on other tasks.
  virtual Bytes pack(std::uint64_t task) = 0;
  /// While no task is being packed or worked on.
  virtual void unpack(std::uint64_t task, std::string_view bytes) = 0;
};

/// The numbered tasks that a rank has still to begin. While it lives, a rank that has run out may
/// take the later half of them. Each task is thus done once, by whoever comes free.
///
/// All ranks make theirs between the same two meetings, and only one at a time. It must live until
/// a meeting after the last `refill` of any rank.
class Backlog {
 public:
  /// It takes at most about `most_taken` from others. With none, it gives none away either.
  Backlog(Cluster& cluster, const std::vector<std::uint64_t>& own, std::size_t most_taken,
          Cargo* cargo = nullptr);
  Backlog(const Backlog&) = delete;
  Backlog& operator=(const Backlog&) = delete;
  ~Backlog();

  /// For many threads.
  std::optional<std::uint64_t> next();
  std::size_t size() const;
  /// If there is none, the greatest number that there can be.
  std::uint64_t least() const;
  /// Gives up the tasks with this number or a higher one.
  void drop_from(std::uint64_t task);

  /// Asks other ranks for tasks, and returns whether it got any. For the main thread.
  bool refill();

 private:
  Bytes give();

  Cluster& cluster_;
  Cargo* cargo_;
  bool is_shared_;
  std::size_t room_;
  std::size_t refusals_ = 0;
  mutable std::mutex mutex_;
  std::deque<std::uint64_t> tasks_;
};

}  // namespace quern::detail
