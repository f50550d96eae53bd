#pragma once

#include <string>
#include <vector>

#include "quern/column_spec.h"
#include "quern/dataset.h"

namespace quern {

/// What becomes of the rows that a table has. A database's is one partition, with one writer.
enum class ImportMode : std::uint8_t {
  Safe,     ///< fails if a partition that it would write holds rows of its writer
  Append,   ///< adds to them
  Replace,  ///< takes their place
  Upsert,   ///< takes the place of the rows that have its keys, whoever wrote them
};

/// For `write`.
struct WriteOptions {
  /// "csv", "tsv", "jsonl", "parquet", "lines", "pretty", "excel", "hdf5" or "records". Default: by
  /// the path's extension; on standard output "pretty" for a terminal, unless a launcher started
  /// the process, and otherwise "csv".
  std::string format = {};

  /// For records, which need it: their fields, which are found by name.
  std::vector<ColumnSpec> schema = {};
  /// For records: "little" or "big".
  std::string byte_order = "little";

  /// For a database. A folder of partitions takes Safe and Replace.
  ImportMode mode = ImportMode::Safe;
  /// For a database: a new table's primary key, and what an upsert goes by.
  std::vector<std::string> key = {};

  /// Makes the output a folder, with a level of folders named COLUMN=VALUE for each of these.
  std::vector<std::string> partition_by = {};
  /// Makes it a folder with one file for each value of this column, named after the value.
  std::string file_per = {};
};

/// Runs the plan into the file at `path`, which appears whole or not at all and is never one of the
/// plan's inputs. "-" is standard output. A path that ends in ".gz" or ".zst" is compressed.
/// A URL such as "sqlite:FILE?table=T" names a table in a database.
/// Collective: it returns on all ranks or throws one Error on all.
Summary write(const Dataset& dataset, const std::string& path, const WriteOptions& options = {});

/// Whether `path` is meant as the URL of a database.
bool is_database_url(const std::string& path);

/// Throws the usage Error that `write` would, if the path and options name no format.
void check_output(const std::string& path, const WriteOptions& options);

}  // namespace quern
