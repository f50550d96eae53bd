#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "quern/batch.h"
#include "quern/schema.h"

namespace quern {

/// Where rows go. Every thread of every rank encodes its own rows; the engine puts the bytes in
/// row order and hands them to `write`. Every rank has its own Sink.
///
/// The calls are `prepare`, then `encode`, `seal` and `write`, then `flush` and `commit`. A job
/// that has to start over calls `prepare` again. After a failure anywhere comes `abort`.
class Sink {
 public:
  virtual ~Sink() = default;

  /// Starts an empty output, and returns the bytes that precede the rows. On all ranks at once.
  virtual std::string prepare(const Schema& schema) = 0;

  /// Appends the encoded rows to `chunk`. Runs on many threads.
  virtual void encode(const Batch& batch, std::string& chunk) const = 0;

  /// Names the bytes that `encode` and `seal` make of rows, if those two do nothing else and
  /// `commit` replaces the output. A checkpoint then saves the bytes, and not the rows.
  virtual std::string encoding() const { return {}; }

  /// Finishes a chunk of whole rows, say by compressing it. Runs on many threads.
  virtual void seal(std::string& /*chunk*/) const {}

  /// If true, every rank writes parts of the output, in any order, and rank 0 its first byte. If
  /// false, rank 0 gets whole chunks in order.
  virtual bool writes_anywhere() const { return false; }

  /// `offset` counts from the start of the output. Calls do not overlap, but come on any thread.
  virtual void write(std::uint64_t offset, std::string_view bytes) = 0;

  /// Makes this rank's writes durable.
  virtual void flush() {}

  /// Publishes the output. On rank 0, once every rank has flushed.
  virtual void commit() = 0;

  /// Leaves things as they were before `prepare`, as far as it can.
  virtual void abort() noexcept {}
};

}  // namespace quern
