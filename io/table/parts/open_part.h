#pragma once

#include <list>

#include "connector/splits.h"
#include "table/parts/part_file.h"

namespace quern::detail {

/// A version of a table, with its parts numbered in order.
struct Snapshot {
  struct Entry {
    const Part* part;
    std::size_t partition;
  };

  Snapshot(TableFolder place, Manifest version);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;

  const TableDefinition& definition() const { return manifest.definition; }

  TableFolder folder;
  Manifest manifest;
  Schema whole_schema;
  std::vector<Entry> parts;
  Bounds bounds;  ///< of the parts
};

/// The one column of a file of deletions.
const Schema& deletions_schema();

std::size_t chunk_rows_of(const TableDefinition& definition);

/// A part as one scan sees it: less its deleted rows, and through an index if that reads less.
/// For many threads.
class OpenPart {
 public:
  /// All arguments must outlive it. The request has all columns of the whole schema.
  OpenPart(const Snapshot& table, std::size_t number, const ScanRequest& request,
           std::atomic<std::uint64_t>& bytes_read);

  /// Those that may hold a row that passes.
  const RowList& chunks() const { return chunks_; }
  /// The index that it reads through.
  std::optional<std::size_t> index() const { return index_; }

  /// Of each of `chunks()`, in the columns of the table's `row_order`.
  Batch keys(PartFile::End end);

  /// The rows of a chunk that are not deleted and may pass, counted from its start.
  RowList rows_in(std::size_t chunk);

  /// Some of those rows of any column of the whole schema.
  Column read(std::size_t column, std::size_t chunk, RowSpan rows, PartFile::Inflated& inflated);

 private:
  void search_index(std::size_t index, std::atomic<std::uint64_t>& bytes_read);
  std::optional<Column> constant(std::size_t column, std::size_t rows);
  std::span<const std::int64_t> found_from(std::size_t chunk) const;

  const Snapshot& table_;
  std::size_t number_;
  const Part& part_;
  const ScanRequest& request_;
  PartFile file_;
  std::optional<PartFile> deletions_;
  RowList chunks_;
  std::optional<std::size_t> index_;
  Batch found_;  // in the index, by row number
};

/// Keeps the parts open that a scan has used last. For many threads.
class OpenParts {
 public:
  OpenParts(std::shared_ptr<const Snapshot> table, ScanRequest request, std::uint64_t memory);

  const Snapshot& table() const { return *table_; }
  const ScanRequest& request() const { return request_; }

  std::shared_ptr<OpenPart> open(std::size_t number);

  /// Since the last call.
  std::uint64_t take_bytes_read() { return bytes_read_.exchange(0); }

 private:
  std::shared_ptr<const Snapshot> table_;
  ScanRequest request_;
  std::size_t most_open_;
  std::atomic<std::uint64_t> bytes_read_ = 0;
  std::mutex mutex_;
  std::list<std::pair<std::size_t, std::shared_ptr<OpenPart>>> recent_;
};

}  // namespace quern::detail
