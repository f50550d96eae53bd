#pragma once

#include <map>
#include <mutex>

#include "formats/parquet/read/column_cursor.h"
#include "formats/parquet/read/input.h"

namespace quern::detail::parquet {

/// A row group that threads read parts of. They pass their cursors on to each other, so that no
/// part goes through the pages or the values of those long before it.
class OpenGroup {
 public:
  OpenGroup(const ParquetInput& input, const ParquetInput::Group& group,
            const std::vector<bool>& used, std::size_t threads);

  /// About what a row of the used columns takes once it is decoded. It reads their dictionaries.
  std::uint64_t row_bytes();

  /// Emits the rows from `begin` up to `end`. Returns how many stored bytes that took. For many
  /// threads.
  std::uint64_t read(std::uint64_t begin, std::uint64_t end, LazyScan& scan);

 private:
  class Window;
  struct Shelf {
    std::mutex mutex;
    std::map<std::uint64_t, ColumnCursor> cursors;  ///< by row
  };

  ColumnCursor cursor_at(std::size_t column, std::uint64_t row, bool is_shared, Scratch& scratch);
  void shelve(Shelf& shelf, ColumnCursor cursor) const;

  const ParquetInput& input_;
  const ParquetInput::Group& group_;
  std::shared_ptr<const MatchedFile> file_;
  const std::vector<bool>& used_;
  std::size_t threads_;
  std::vector<Shelf> shelves_;
};

}  // namespace quern::detail::parquet
