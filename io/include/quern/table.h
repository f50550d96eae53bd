#pragma once

// Tables: folders of HDF5 files that `read` opens like any other input. Every function here is
// collective, and each change is atomic and durable.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "quern/write.h"

namespace quern {

/// How a table's files hold its rows.
enum class TableLayout : std::uint8_t {
  Columns,  ///< for scans
  Rows,     ///< for look-ups
};

/// How a new table is arranged. For one that exists, whatever is given must be as it is there.
struct TableOptions {
  /// Up to three levels, such as "value:year(date)", "range:close:0,10,100", "list:venue:A|B,C",
  /// "hash:symbol:8" and "balanced:symbol:8".
  std::vector<std::string> partitions = {};
  /// The columns that order the rows of a partition.
  std::vector<std::string> sort_by = {};
  /// The same, and no two rows of the table are equal in them.
  std::vector<std::string> key = {};
  std::optional<TableLayout> layout = {};
};

/// For `import_into`. Of `table`, a database takes only the key.
struct ImportOptions {
  TableOptions table = {};
  ImportMode mode = ImportMode::Safe;
  /// Which feed the rows belong to.
  std::string writer = "main";
};

/// Runs the plan into the table at `target`, a folder or a database's URL, and creates that table
/// if there is none. The summary's `rows_written` is the number of rows imported.
Summary import_into(const Dataset& rows, const std::string& target,
                    const ImportOptions& options = {});

/// The columns that an import into `target` must fit; nothing if it would create the table.
std::optional<Schema> target_schema(Context& context, const std::string& target);

/// Throws the usage Error that `import_into` would, if the options make no sense.
void check_import(const ImportOptions& options);

/// The same, and for a table's folder it throws if they do not fit the table or the rows' columns.
/// It reads no row. The result has them in the table's types, and running it finds the bad ones.
Dataset check_import(const Dataset& rows, const std::string& target, const ImportOptions& options);

/// Makes a table with no rows, where there is none.
void create_table(Context& context, const std::string& folder, const Schema& schema,
                  const TableOptions& options = {});

/// An index of a table.
struct IndexOptions {
  /// The columns to search by.
  std::vector<std::string> on;
  /// Columns that the index holds too, so that it alone can answer a query.
  std::vector<std::string> with = {};
};

/// Adds an index, or replaces the one on the same columns. Later changes keep it right.
void index_table(Context& context, const std::string& folder, const IndexOptions& options);

/// Removes the index on these columns. Throws if there is none.
void remove_index(Context& context, const std::string& folder, const std::vector<std::string>& on);

/// Removes the rows for which `condition` is true, and returns how many.
std::uint64_t delete_rows(Context& context, const std::string& folder,
                          const std::string& condition);

/// The same, but it fails unless those rows make up whole partitions.
std::uint64_t drop_partitions(Context& context, const std::string& folder,
                              const std::string& condition);

/// For `compact_table`.
struct CompactOptions {
  /// How long files that were replaced stay, for the readers of an older version. An import that
  /// shows no sign of life for so long is taken for dead, and fails if it is not.
  std::chrono::seconds keep = std::chrono::hours(48);
};

/// Merges small files and changes, and removes the files that nobody needs.
void compact_table(Context& context, const std::string& folder, const CompactOptions& options = {});

/// Checks every file against its checksum. Throws an Error that names those that fail.
void verify_table(Context& context, const std::string& folder);

/// What one partition of a table holds.
struct PartitionInfo {
  std::string name;  ///< such as "year(date) = 2024"
  std::uint64_t rows = 0;
  std::uint64_t deleted_rows = 0;  ///< that still take room
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::uint64_t imports = 0;  ///< whose rows a read merges
  std::vector<std::string> writers = {};
};

/// One version of a table.
struct TableInfo {
  std::uint64_t version = 0;  ///< which each change raises
  Schema schema;
  TableOptions options;
  std::vector<IndexOptions> indexes;
  std::vector<PartitionInfo> partitions;
  /// Of the files that stay for the readers of older versions.
  std::uint64_t retired_bytes = 0;
};

/// What the manifest says of the table in `folder`; nothing if there is no table.
std::optional<TableInfo> table_info(Context& context, const std::string& folder);

}  // namespace quern
