#pragma once

// What the engine offers to Sources of text, beyond the public interface: conversion on demand,
// errors with a place, and guesses that it verifies.

#include <cstdint>
#include <exception>
#include <span>
#include <string>

#include "columns/fault.h"
#include "columns/rows.h"
#include "quern/source.h"

namespace quern::detail {

/// Rows whose values are not converted yet, so that those of filtered rows never are.
class LazyRows {
 public:
  virtual ~LazyRows() = default;

  virtual std::size_t size() const = 0;

  /// A column's values in the listed rows, which ascend. A fault's row is an index into that list.
  virtual ColumnPtr convert(std::size_t column, RowSpan rows, Faults& faults) const = 0;

  /// Where a row starts in its Source, if that is known.
  virtual std::optional<std::uint64_t> position(std::size_t row) const = 0;
};

/// A bad row of a Source, whose place is looked up only if it proves to be the first.
struct InputError : std::exception {
  InputError(std::uint64_t at, Fault raised) : position(at), fault(std::move(raised)) {}
  const char* what() const noexcept override { return fault.cause.c_str(); }

  std::uint64_t position;
  Fault fault;
};

class LazyScan : public Scan {
 public:
  virtual void emit_lazily(const LazyRows& rows) = 0;

  /// Where the split's first row starts. Not called if no row starts in the split.
  virtual void starts_at(std::uint64_t position) = 0;
  /// Where the first row after the split starts.
  virtual void ends_at(std::uint64_t position) = 0;

  virtual void count_left_out(const std::string& reason, std::uint64_t rows) = 0;
};

/// A Source that guesses its types from a sample, and where rows start from the bytes nearby.
/// If the splits do not meet, or a value needs a wider type, the engine has it correct the guess
/// and starts the job over.
class GuessingSource : public Source {
 public:
  virtual void read_lazily(Split split, LazyScan& scan) const = 0;

  void read(Split split, Scan& scan) const final {
    read_lazily(split, dynamic_cast<LazyScan&>(scan));
  }

  /// What a split tells about where the rows after it start. Runs on many threads.
  virtual std::uint64_t survey(Split split) const = 0;

  /// Stops guessing for splits of this size, given the surveys of all of them.
  /// Returns false if it had stopped already.
  virtual bool settle(std::uint64_t split_size, std::span<const std::uint64_t> surveys) = 0;

  virtual void widen(const Widening& widening) = 0;

  /// Such as "prices.csv:12". Collective.
  virtual std::string locate(std::uint64_t position) const = 0;
};

}  // namespace quern::detail
