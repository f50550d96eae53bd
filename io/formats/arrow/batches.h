#pragma once

// Record batches as they come from a stream, and their rows as a scan takes them.

#include <memory>
#include <vector>

#include "connector/scan.h"
#include "formats/arrow/column_reader.h"
#include "formats/arrow/owned.h"

namespace quern::detail::arrow {

using RecordBatch = std::shared_ptr<const Owned<ArrowArray>>;

class Stream {
 public:
  /// Takes it over.
  explicit Stream(ArrowArrayStream& stream) { *stream_ = std::exchange(stream, {}); }

  Owned<ArrowSchema> schema();
  /// One that has rows; a null pointer at the end.
  RecordBatch next();

 private:
  void check(int status);

  Owned<ArrowArrayStream> stream_;
};

/// The columns of a stream's batches. After them come the hidden offsets of instants.
class ArrowLayout {
 public:
  ArrowLayout(const ArrowSchema& schema, const ReadOptions& options);

  const Schema& schema() const { return schema_; }
  /// Of the names and Arrow's types.
  const std::string& signature() const { return signature_; }
  std::uint64_t bytes(const ArrowArray& batch) const;

  /// Emits the rows from `begin` up to `end` of a batch that follows so many others.
  void emit(const ArrowArray& batch, std::uint64_t rows_before, Split rows, LazyScan& scan) const;

  /// A sum over the values that it can read, which does not depend on where batches end.
  std::uint64_t checksum(const ArrowArray& batch, std::uint64_t rows_before) const;

 private:
  class Rows;

  std::vector<ColumnReader> readers_;
  std::vector<std::size_t> instants_;
  Schema schema_;
  std::string signature_;
};

}  // namespace quern::detail::arrow
