#pragma once

// A row's frame is the stretch of its series that a function looks at.

#include <memory>
#include <optional>

#include "aggregate/aggregates.h"
#include "columns/order.h"
#include "series/tape/tape.h"

namespace quern::detail {

struct FrameEdge {
  enum class Kind : std::uint8_t { Unbounded, Rows, Value };

  Kind kind = Kind::Unbounded;
  /// How far after the row it lies.
  std::int64_t rows = 0;
  /// An edge by value lies where `key` of a row equals `target` of the current one. Both are
  /// computed from the keys of the order. With neither, it lies at the current row's peers.
  ExprPtr key = nullptr;
  ExprPtr target = nullptr;
  /// Whether rows that lie on the edge are outside.
  bool is_open = false;
};

struct FrameRule {
  FrameEdge start;
  FrameEdge end;
  /// The columns of the tape that it is sorted by. Only edges by value need them.
  SortKeys keys = {};
};

/// For consecutive rows. A frame may be empty.
struct Frames {
  struct Span {
    std::uint64_t begin;
    std::uint64_t end;

    std::uint64_t size() const { return end - begin; }
    bool operator==(const Span&) const = default;
  };

  std::uint64_t first_row = 0;
  std::vector<Span> frames;
  std::vector<Span> series;
};

/// Gives a result for each frame. It gets them a batch at a time, in the order of their rows.
using OverFrames = std::function<Column(const Frames& frames, Faults& faults)>;

std::unique_ptr<TapeState> over_frames(const Tape& tape, const FrameRule& rule, Type type,
                                       OverFrames compute);

/// The aggregate of each frame. Its arguments are computed from the tape's columns, with no faults.
OverFrames aggregate_frames(const Tape& tape, const Aggregate& aggregate);
/// What that uses for a count of distinct values, a mode or a quantile.
OverFrames rank_frames(const Tape& tape, const Aggregate& aggregate);

/// The value in column 0 of each frame's nth row, from 1, or with an `n` of 0 of its last. Where
/// there is none, the current row's value in column 1 if it `has_default`, and else null.
OverFrames pick_from_frames(const Tape& tape, std::uint64_t n, bool has_default);

/// Holds the values of some expressions for a few thousand rows of a tape.
class TapeCursor {
 public:
  TapeCursor(const Tape& tape, std::vector<ExprPtr> values)
      : tape_(tape), exprs_(std::move(values)) {}

  /// Where a row of the tape is in `values()`, which this may replace.
  std::size_t find(std::uint64_t row) {
    if (row - first_ >= values_.rows()) {
      load(row);
    }
    return row - first_;
  }
  const Batch& values() const { return values_; }

 private:
  void load(std::uint64_t row);

  const Tape& tape_;
  std::vector<ExprPtr> exprs_;
  Batch values_;
  std::uint64_t first_ = 0;
};

}  // namespace quern::detail
