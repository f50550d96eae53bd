#pragma once

#include <span>
#include <string>
#include <string_view>

#include "quern/batch.h"
#include "quern/schema.h"

namespace quern::detail {

/// An output format: rows to bytes, wherever they go.
class Encoder {
 public:
  virtual ~Encoder() = default;

  /// Starts, or starts over, and returns the bytes that precede the rows. On every rank.
  virtual std::string start(const Schema& schema) = 0;

  /// Appends the rows to `chunk`. Runs on many threads.
  virtual void encode(const Batch& batch, std::string& chunk) const = 0;

  /// True if a row's bytes depend on other rows. Chunks are then only drafts: rank 0 passes them to
  /// `arrange` in order, and the output is what that returns.
  virtual bool writes_drafts() const { return false; }
  virtual std::string arrange(std::string_view /*draft*/) { return {}; }

  /// The bytes that are still due after the last draft.
  virtual std::string finish() { return {}; }
};

/// Makes one whole file, on one thread at a time.
class FileEncoder {
 public:
  virtual ~FileEncoder() = default;

  /// Each returns the file's next bytes.
  virtual std::string add(std::span<const Batch> pieces) = 0;
  virtual std::string finish() { return {}; }
};

}  // namespace quern::detail
