#pragma once

// What a Source declares of itself, what a scan asks of it, and the splits that it answers with.

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "connector/consumer.h"
#include "connector/host.h"
#include "connector/scan.h"
#include "expr/bounds.h"

namespace quern::detail {

/// Of rows that are stored in pieces, each sorted by one column.
struct StoredOrder {
  std::size_t column = 0;
  /// Of all columns, in each piece.
  Bounds bounds;
  std::vector<std::uint64_t> rows;
  /// The size of the largest split, if each is to hold whole values of the column.
  std::uint64_t whole_value_rows = 0;
  std::uint64_t whole_value_bytes = 0;
};

struct SourceTraits {
  /// A guess, from the input alone.
  std::uint64_t rows = 0;
  /// Whether the program that uses quern has written it.
  bool is_users = false;
  /// Whether its bad rows have a file and a line.
  bool has_places = false;
  /// False for a pipe that one job uses up.
  bool can_be_reread = true;
  /// How many streams it is, if it can be read only from their starts; else 0.
  std::size_t streams = 0;
  /// For each column of text: the type that it would have but for some bad values, or Type::Null.
  std::vector<Type> narrower_types = {};
  std::optional<StoredOrder> order = {};
  /// Where a message names one of `own_settings`, it means that of this input, as in a Setting.
  std::string input_name = {};
  std::span<const std::string_view> own_settings = {};
};

struct ScanRequest {
  Host& host;
  /// Rows that fail these may be left out.
  std::vector<ExprPtr> conditions;
  std::vector<bool> columns;
  /// So may all but this many first rows of those that pass.
  std::uint64_t limit = no_limit;
  bool needs_order = true;
  /// Asks for splits that hold whole values of the column of its order, ascending. The rows of each
  /// value keep their order.
  bool is_split_by_key = false;
  /// Leaves out rows that lie outside its one row, too. It has all columns, or none.
  Bounds range = {};
  /// If set, it is cut as when `Splits::Shape::size` was this.
  std::uint64_t split_size = 0;
  /// Whether a round's rows are kept until it ends, so that it must be small.
  bool are_rounds_held = false;
  /// As a Consumer's.
  bool wants_long_splits = false;
  /// Whether a pipe must be left whole for a later job.
  bool is_peek = false;
  /// Whether the calling thread reads it all, so that nothing about it is collective.
  bool is_alone = false;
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

  /// What a new one needs to go on from here. Empty if that must cut all earlier chunks again.
  virtual Bytes save() const { return {}; }
  virtual void restore(std::string_view /*saved*/) {}
};

/// The numbered splits of one scan. They are the same on all ranks, so a number is all that a rank
/// needs to read one. Its const methods run on many threads.
class Splits {
 public:
  struct Shape {
    std::uint64_t count = 0;
    std::uint64_t size = 1;  ///< in a unit of the Source's own
    /// How many a thread should take in a round.
    std::uint64_t per_thread = 1;
    /// Whether each guesses where its rows start, and tells its scan.
    bool guesses_starts = false;
    /// If not, any rank that is free may take one.
    bool is_pinned = false;
  };

  virtual ~Splits() = default;

  const Shape& shape() const { return shape_; }

  /// The one rank that can read a split, if they are pinned.
  virtual std::size_t owner(std::uint64_t split, std::size_t ranks) const { return split % ranks; }
  /// Of a Source of streams: what one takes in storage.
  virtual std::uint64_t stored_bytes(std::uint64_t /*split*/) const { return 0; }

  /// Emits its rows, and returns how many stored bytes that took. Not for a Source of streams.
  virtual std::uint64_t read(std::uint64_t /*split*/, LazyScan& /*scan*/) const { return 0; }
  /// Of a Source of streams: a split in chunks, so that all threads can share it.
  virtual std::unique_ptr<ChunkStream> open(std::uint64_t /*split*/) const { return nullptr; }

  /// Of the positions of bad rows, which ascend. Collective.
  virtual std::vector<Place> locate(std::span<const std::uint64_t> /*positions*/) { return {}; }

  /// If splits that guess do not meet: what one tells about where the rows after it start.
  virtual std::uint64_t survey(std::uint64_t /*split*/) const { return 0; }
  /// Has later scans guess no more, given all surveys. Returns false if this one did not either.
  virtual bool settle(std::span<const std::uint64_t> /*surveys*/) { return false; }

  /// Each rank calls it once it has read all that it needs. Throws if the input has changed.
  virtual void finish() {}

 protected:
  /// For constructors.
  Shape& own_shape() { return shape_; }

 private:
  Shape shape_;
};

/// Equal ranges of a Source's positions.
class RangeSplits : public Splits {
 public:
  /// Collective.
  RangeSplits(const Source& source, const ScanRequest& request);

  std::uint64_t read(std::uint64_t split, LazyScan& scan) const final;

 protected:
  Split range_of(std::uint64_t split) const;
  /// Default: `Source::read`.
  virtual void read_range(Split range, LazyScan& scan) const { source_.read(range, scan); }
  /// How many stored bytes that takes.
  virtual std::uint64_t bytes_in(Split range) const {
    return (range.end - range.begin) * source_.bytes_per_position();
  }

 private:
  const Source& source_;
  std::uint64_t positions_;
};

/// A split for each stream.
class StreamSplits : public Splits {
 public:
  explicit StreamSplits(std::size_t streams) {
    own_shape() = {.count = streams, .is_pinned = true};
  }

  std::unique_ptr<ChunkStream> open(std::uint64_t split) const override = 0;
};

/// A Source that cuts its own splits, and so has no ranges to read.
class CuttingSource : public Source {
 public:
  void read(Split split, Scan& scan) const final;
  SourceTraits traits() const override = 0;
  std::unique_ptr<Splits> cut(const ScanRequest& request) override = 0;
};

/// The bytes of a long split of an input of so many.
std::uint64_t long_split_bytes(std::uint64_t input_bytes);

/// The rows that so many bytes of text may hold.
std::uint64_t guess_rows(std::uint64_t bytes, std::size_t columns);

}  // namespace quern::detail
