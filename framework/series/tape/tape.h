#pragma once

// A function that looks ahead, or further back than memory reaches, gets its series whole, on a
// tape that it can read anywhere.

#include <cstdint>
#include <span>
#include <vector>

#include "columns/fault.h"
#include "columns/rows.h"

namespace quern::detail {

/// The arguments of a function, along one series or more. For one thread.
class Tape {
 public:
  virtual ~Tape() = default;

  /// The first row of each series, and then the number of all rows.
  virtual std::span<const std::uint64_t> starts() const = 0;
  /// Some rows, at least one and at most a few batches. It is quick near the last few places read.
  virtual Batch read(std::uint64_t begin, std::uint64_t end) const = 0;

  std::uint64_t rows() const { return starts().back(); }
};

/// A function at work on a tape, which outlives it.
class TapeState {
 public:
  virtual ~TapeState() = default;

  /// The results for the next rows. A fault's row counts from `begin`.
  virtual Column run(std::uint64_t begin, std::uint64_t end, Faults& faults) = 0;
};

class TapeInMemory final : public Tape {
 public:
  TapeInMemory(Batch rows, RowSpan starts)
      : rows_(std::move(rows)), starts_(starts.begin(), starts.end()) {
    starts_.push_back(rows_.rows());
  }

  std::span<const std::uint64_t> starts() const override { return starts_; }
  Batch read(std::uint64_t begin, std::uint64_t end) const override {
    return slice(rows_, begin, end - begin);
  }

 private:
  Batch rows_;
  std::vector<std::uint64_t> starts_;
};

}  // namespace quern::detail
