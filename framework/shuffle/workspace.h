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
  std::string scratch;

  std::atomic<std::uint64_t> resident = 0;
  std::atomic<std::uint64_t> spilled = 0;
};

}  // namespace quern::detail
