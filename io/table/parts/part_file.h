#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "table/folder.h"
#include "table/parts/column_code.h"

namespace quern::detail {

/// Reads what `part_image` made. For many threads. Its errors name the file.
class PartFile {
 public:
  /// The stored bytes of one chunk's arrays, by array, which one thread keeps while it uses them.
  using Inflated = std::map<std::size_t, Buffer>;

  /// The first and last rows are those of the sort order.
  enum class End : std::uint8_t { Least, Greatest, First, Last };

  /// `schema` and `bytes_read`, to which it adds, must outlive it.
  PartFile(const TableFolder& folder, const StoredFile& file, std::uint64_t rows,
           const Schema& schema, std::atomic<std::uint64_t>& bytes_read);

  std::size_t chunk_rows() const { return chunk_rows_; }
  std::size_t chunks() const { return (rows_ + chunk_rows_ - 1) / chunk_rows_; }
  std::size_t rows_in(std::size_t chunk) const {
    return std::min(chunk_rows_, rows_ - chunk * chunk_rows_);
  }

  bool has(std::size_t column);

  /// A row for each chunk.
  Column ends(std::size_t column, End end);
  /// The same, of the `wanted` columns.
  Bounds bounds(const std::vector<bool>& wanted);

  /// The listed rows of a chunk, which ascend and count from its start.
  Column read(std::size_t column, std::size_t chunk, RowSpan rows, Inflated& inflated);

  /// All rows of the `wanted` columns.
  Batch read_all(const std::vector<bool>& wanted);

 private:
  struct Array {
    std::size_t number = 0;
    std::size_t chunk_rows = 1;
    std::size_t row_bytes = 0;
  };

  /// Where a column's values lie.
  struct Member {
    Array array;
    Element element;
    std::size_t first_plane = 0;
  };

  struct Stored {
    ColumnCode code;
    Member member;
    std::optional<Column> bounds;
  };

  template <class Work>
  auto naming_file(Work work);
  std::map<std::string, Member> open_members(const std::string& path);
  Stored& open(std::size_t column);
  std::string group_of(std::size_t column) const;
  void inflate(const Array& array, std::size_t chunk, Buffer& planes);
  Column read_dictionary(const std::string& group);

  std::string path_;
  std::size_t rows_;
  const Schema& schema_;
  std::atomic<std::uint64_t>& bytes_read_;
  std::unique_ptr<ArrayFile> file_;
  std::optional<FileWatch> watch_;
  std::size_t chunk_rows_ = 1;
  std::optional<std::map<std::string, Member>> whole_rows_;  // by object name
  std::mutex mutex_;
  std::map<std::size_t, Stored> columns_;
  std::map<std::size_t, bool> presence_;
};

}  // namespace quern::detail
