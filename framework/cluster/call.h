#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "columns/wire.h"
#include "quern/error.h"

namespace quern::detail {

/// The collective call that a rank has come to. All ranks must come to the same.
struct CollectiveCall {
  enum class Kind : std::uint8_t {
    Barrier,
    Min,
    Sum,
    Broadcast,
    Gather,
    GatherOnNode,
    Exchange,
    Agreement,
    End,
  };

  Kind kind = Kind::Barrier;
  std::uint64_t digest = 0;  ///< of an agreement
  std::string what = {};     ///< that it is about

  /// Differs between calls that differ.
  std::uint64_t tag() const;
  Bytes bytes() const;
};

/// From the `bytes` of each rank's call, which are not all the same.
Error out_of_step(const std::vector<Bytes>& by_rank);

}  // namespace quern::detail
