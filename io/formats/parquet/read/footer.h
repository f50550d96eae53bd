#pragma once

#include <memory>

#include "files/text.h"
#include "formats/parquet/read/notes.h"
#include "formats/parquet/read/value_type.h"

namespace quern::detail::parquet {

/// One at the top of the schema.
struct FileColumn {
  /// Of a nested one, only its name.
  ValueType type;
  bool is_nested = false;
  /// Its place among the columns of a row group.
  std::size_t leaf = 0;
  ColumnNote note = {};
};

/// A file whose footer agrees with itself.
struct OpenFile {
  std::unique_ptr<const Text> bytes;
  /// Where the footer starts.
  std::uint64_t pages_end = 0;
  FileMetadata metadata;
  std::vector<FileColumn> columns;
};

/// One that is compressed or in an archive is read into memory, up to `most_bytes`.
OpenFile open_file(const InputFile& file, std::uint64_t most_bytes);

/// The least and the greatest value of a column in a row group, each a row of the input's type;
/// null if it has no values, and null pointers if the file does not say.
std::pair<ColumnPtr, ColumnPtr> bounds_of(const OpenFile& file, std::size_t group,
                                          const FileColumn& column);

}  // namespace quern::detail::parquet
