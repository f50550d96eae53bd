#pragma once

// What the engine offers to Sources of text, beyond the public interface: conversion on demand,
// bad rows with a place, and guesses that it verifies.

#include <cstdint>
#include <exception>
#include <memory>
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
};

/// Rows that are converted already. The batch must outlive them.
class ReadyRows final : public LazyRows {
 public:
  explicit ReadyRows(const Batch& batch) : batch_(batch) {}

  std::size_t size() const override { return batch_.rows(); }
  ColumnPtr convert(std::size_t column, RowSpan rows, Faults& /*faults*/) const override {
    const Column& values = batch_[column];
    return rows.size() == size() ? batch_.columns()[column] : share(take(values, rows));
  }

 private:
  const Batch& batch_;
};

class TextRows : public LazyRows {
 public:
  /// Where a row starts in its Source or Chunk, and its bytes.
  virtual std::uint64_t position(std::size_t row) const = 0;
  virtual std::string_view text(std::size_t row) const = 0;
};

/// A bad row that ends the job. Its place is looked up only if it proves to be the first.
struct InputError : std::exception {
  InputError(std::uint64_t at, Fault raised) : position(at), fault(std::move(raised)) {}
  const char* what() const noexcept override { return fault.cause.c_str(); }

  std::uint64_t position;
  Fault fault;
};

class LazyScan : public Scan {
 public:
  virtual void emit_lazily(const TextRows& rows) = 0;

  /// Sets a bad row aside if the input allows that, and otherwise throws an InputError.
  virtual void reject(std::uint64_t position, Fault fault, std::string_view text) = 0;

  /// Where the split's first row starts. Not called if no row starts in the split.
  virtual void starts_at(std::uint64_t position) = 0;
  /// Where the first row after the split starts.
  virtual void ends_at(std::uint64_t position) = 0;

  virtual void count_left_out(const std::string& reason, std::uint64_t rows) = 0;
  virtual void count_replaced(const std::string& column, std::uint64_t values) = 0;
};

struct Place {
  std::string file;
  std::uint64_t line = 0;

  /// Such as "prices.csv:12".
  std::string text() const;
};

/// Keeps the bad rows of a job. Only rank 0's is used.
class RejectLog {
 public:
  virtual ~RejectLog() = default;

  virtual void start() = 0;
  /// In input order. Throws if there are too many.
  virtual void add(const Place& place, std::string_view cause, std::string_view text) = 0;
  /// Just before the job's output is published.
  virtual void commit() = 0;
};

/// An input whose rows have places, however it is cut up. Its types may be guesses: if a value
/// shows one to be wrong, the engine has it corrected and starts the job over.
class TextInput {
 public:
  virtual ~TextInput() = default;

  virtual Schema schema() const = 0;
  /// In bytes as they are stored; 0 if that is not known.
  virtual std::uint64_t size() const = 0;
  virtual bool reads(const std::string& path) const = 0;
  virtual std::string describe() const = 0;
  virtual std::string fingerprint() const = 0;

  virtual bool can_start_over() const { return false; }
  /// For a text column that a job has failed to read as `wanted`: the type that it would have but
  /// for some bad values, or Type::Null.
  virtual Type narrower_type(std::size_t /*column*/, Type /*wanted*/) const { return Type::Null; }
  virtual void retype(const Retyping& /*retyping*/) {}

  /// A null pointer if a bad row ends the job.
  virtual RejectLog* rejects() = 0;

  /// Rethrows the Error that is being handled, perhaps in words that suit this input.
  virtual void rethrow() const { throw; }
};

class TextSource : public Source {
 public:
  explicit TextSource(std::shared_ptr<TextInput> input) : input_(std::move(input)) {}

  TextInput& input() const { return *input_; }

  Schema schema() const final { return input_->schema(); }
  std::uint64_t size() const final { return input_->size(); }
  bool reads(const std::string& path) const final { return input_->reads(path); }
  std::string describe() const final { return input_->describe(); }
  std::string fingerprint() const final { return input_->fingerprint(); }

 private:
  std::shared_ptr<TextInput> input_;
};

/// An input that is cut at any byte, and that can tell where a position is.
class PlacedSource : public TextSource {
 public:
  using TextSource::TextSource;

  virtual void read_lazily(Split split, LazyScan& scan) const = 0;

  void read(Split split, Scan& scan) const final {
    read_lazily(split, dynamic_cast<LazyScan&>(scan));
  }

  /// Of positions that ascend. Collective.
  virtual std::vector<Place> locate(std::span<const std::uint64_t> positions) = 0;
};

/// Each split guesses where its rows start. If the splits do not meet, the engine has the guesses
/// corrected and starts the job over.
class GuessingSource : public PlacedSource {
 public:
  using PlacedSource::PlacedSource;

  /// What a split tells about where the rows after it start. Runs on many threads.
  virtual std::uint64_t survey(Split split) const = 0;

  /// Stops guessing for splits of this size, given the surveys of all of them.
  /// Returns false if it had stopped already.
  virtual bool settle(std::uint64_t split_size, std::span<const std::uint64_t> surveys) = 0;
};

/// Whole rows of a stream, in memory, for any thread to read.
class Chunk {
 public:
  virtual ~Chunk() = default;

  virtual std::size_t bytes() const = 0;
  virtual void read(LazyScan& scan) const = 0;
  /// Quickest for positions that ascend.
  virtual Place locate(std::uint64_t position) = 0;
};

class ChunkStream {
 public:
  virtual ~ChunkStream() = default;

  /// A chunk of about `bytes`, or a null pointer at the end.
  virtual std::unique_ptr<Chunk> next(std::size_t bytes) = 0;
  /// How much of the input's `size()` it has been through.
  virtual std::uint64_t position() const = 0;
};

/// Text that can only be read from its start, as streams that follow one another.
class StreamSource : public TextSource {
 public:
  using TextSource::TextSource;

  virtual std::size_t streams() const = 0;
  /// The one rank that reads a stream.
  virtual std::size_t owner(std::size_t stream, std::size_t ranks) const = 0;
  /// `columns` are those that the job needs. Runs on many threads.
  virtual std::unique_ptr<ChunkStream> open(std::size_t stream,
                                            const std::vector<bool>& columns) const = 0;

  void read(Split split, Scan& scan) const final;
};

}  // namespace quern::detail
