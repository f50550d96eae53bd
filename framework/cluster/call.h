#pragma once

#include <cstdint>
#include <optional>
#include <string>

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
    Combine,
    Agreement,
    End,
  };

  Kind kind = Kind::Barrier;
  std::uint64_t digest = 0;  ///< of an agreement
  std::string what = {};     ///< that it is about

  Bytes bytes() const;
};

/// What some consecutive ranks bring to a meeting.
struct Attendance {
  /// The `bytes` of the first one's call.
  Bytes call;
  /// The first rank whose call is another, or 0, and that call.
  std::size_t odd_rank = 0;
  Bytes odd_call = {};
  /// Of the first that has failed.
  std::optional<Error> failure = {};
  bool is_one_leaving = false;

  bool is_in_order() const { return odd_rank == 0 && !failure; }
  /// Adds the ranks from `rank`.
  void add(std::size_t rank, Attendance later);
  Error out_of_step() const;

  /// It travels behind a payload, which is then not copied.
  void append_to(Bytes& payload) const;
  static Attendance take_from(Bytes& payload);
};

}  // namespace quern::detail
