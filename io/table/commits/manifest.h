// One version of a table. docs/table-format.md specifies how it is stored.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "columns/order.h"
#include "columns/rows.h"
#include "columns/wire.h"
#include "expr/bounds.h"

namespace quern::detail {

/// One level of the partitioning.
struct Level {
  enum class Kind : std::uint8_t { Value, Range, List, Hash, Balanced };

  Kind kind = Kind::Value;
  std::string expression;
  Type type = Type::Null;  ///< of the expression
  /// Of a range, its cuts. Of a balanced level, where each part but the first starts. Of a list,
  /// all its values, which `groups` deals to the parts.
  Column values = Column();
  std::vector<std::int64_t> groups = {};
  std::uint64_t count = 0;  ///< of a hashed or balanced level's parts
  bool awaits_cuts = false;

  /// A partition's key holds the value at a Value level, and the part's number at any other.
  Type key_type() const { return kind == Kind::Value ? type : Type::Int64; }
};

constexpr std::array<std::string_view, 5> level_kind_names = {"value", "range", "list", "hash",
                                                              "balanced"};

struct TableIndex {
  std::vector<std::size_t> on;
  std::vector<std::size_t> with;
};

/// After a table's own columns come some that only its upkeep sees.
struct TableDefinition {
  Schema schema;
  std::vector<Level> levels = {};
  std::vector<std::size_t> order = {};
  bool is_unique = false;
  bool is_by_rows = false;
  std::vector<TableIndex> indexes = {};

  /// The number of the import that brought a row.
  std::size_t import_column() const { return schema.size(); }
  /// A row's number in its file; to the upkeep, plus 2^32 times the file's in the manifest.
  std::size_t row_column() const { return schema.size() + 1; }
  /// A row's partition key.
  std::size_t level_column(std::size_t level) const { return schema.size() + 2 + level; }
  std::size_t width() const { return level_column(levels.size()); }
  Schema whole_schema() const;

  /// What orders the rows of a partition, and those columns.
  SortKeys row_order() const;
  /// The columns that an index's files hold.
  std::vector<bool> columns_of(const TableIndex& index) const;
};

struct StoredFile {
  std::string path;  ///< within the table's folder
  std::uint64_t bytes = 0;
  std::uint64_t checksum = 0;
  /// Its last 8 bytes, if they are the checksum of those before.
  std::optional<std::uint64_t> seal = {};
};

/// For other ranks and checkpoints.
void put_file(Bytes& out, const StoredFile& file);
StoredFile get_file(WireReader& in);

/// A file of rows, and its side files.
struct Part {
  StoredFile file;
  std::string writer;
  /// The version that added it. The parts of one layer and writer follow one another in their
  /// partition's order, and those of others overlap them.
  std::uint64_t layer = 0;
  std::uint64_t rows = 0;  ///< deleted ones included
  /// The most rows that share a value of the first sort column.
  std::uint64_t longest_run = 0;
  /// Two rows: each column's least and greatest value, or bounds beyond those for long texts.
  Batch bounds;
  std::uint64_t deleted_rows = 0;
  std::optional<StoredFile> deletions = {};
  std::vector<StoredFile> indexes = {};

  bool shares_layer(const Part& other) const {
    return layer == other.layer && writer == other.writer;
  }

  std::vector<StoredFile> files() const;
};

struct Partition {
  Batch key;  ///< one row, with a column for each level
  std::vector<Part> parts;
};

struct RetiredFile {
  std::string path;
  std::uint64_t bytes = 0;
  std::int64_t since = 0;  ///< in seconds from 1970
};

struct Manifest {
  std::uint64_t version = 0;  ///< 0 for a table that does not exist yet
  TableDefinition definition;
  std::vector<Partition> partitions;  ///< by key
  std::vector<RetiredFile> retired;

  /// The partition with this key, or a null pointer.
  const Partition* find(const Batch& key) const;
  /// The same, which is added if need be.
  Partition& at(const Batch& key);

  /// Removes the parts for which `goes` is true, and the partitions that are then empty.
  void remove_parts(const std::function<bool(const Partition&, const Part&)>& goes);
  /// All parts, in order.
  std::vector<Part*> parts();
  std::vector<StoredFile> files() const;
  /// A row for each part, with all of `whole_schema`'s columns.
  Bounds part_bounds() const;
};

}  // namespace quern::detail
