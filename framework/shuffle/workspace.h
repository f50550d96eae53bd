#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace quern::detail {

/// The memory and scratch space of a rank, which all shuffles of a job share.
/// The runtime divides the budget; sizes are the same on all ranks.
struct Workspace {
  std::size_t run_bytes = 0;         ///< that a thread collects before it sorts them
  std::size_t block_bytes = 0;       ///< that are stored and loaded at a time
  std::size_t round_bytes = 0;       ///< that a rank moves in one round
  std::size_t slices = 0;            ///< that a rank gets in one round of a merge
  std::size_t fan_in = 0;            ///< spilled runs that a rank merges at once
  std::size_t table_bytes = 0;       ///< of a join's right side that a rank looks keys up in
  std::uint64_t resident_limit = 0;  ///< past which blocks spill
  std::uint64_t spare = 0;           ///< that none of those claims, and that is not on loan
  std::string scratch;

  std::atomic<std::uint64_t> resident = 0;
  std::atomic<std::uint64_t> spilled = 0;
};

/// Some of a workspace's spare memory, if there is so much. Only for the main thread.
class Loan {
 public:
  Loan(Workspace& workspace, std::uint64_t bytes)
      : workspace_(workspace), bytes_(bytes <= workspace.spare ? bytes : 0) {
    workspace_.spare -= bytes_;
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { workspace_.spare += bytes_; }

  bool is_granted() const { return bytes_ != 0; }

 private:
  Workspace& workspace_;
  std::uint64_t bytes_;
};

}  // namespace quern::detail
