#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "quern/column_spec.h"
#include "quern/dataset.h"

namespace quern {

/// How to read an input. What is not given is found out from the files, or is the dialect's.
struct ReadOptions {
  /// "auto" reads a file as a person would. "default", "trim", "rfc4180", "excel", "tdf" and
  /// "mysql" guess nothing about its layout. "bpipe" is a Bloomberg Data License reply.
  std::string dialect = "auto";
  /// For `quote`, `escape` and `comment`, '\0' means that there is none.
  std::optional<char> delimiter = {};
  std::optional<char> quote = {};
  std::optional<char> escape = {};
  std::optional<char> comment = {};
  /// Whether each file has a header.
  std::optional<bool> header = {};
  /// Lines above the header.
  std::optional<std::uint64_t> skip = {};
  /// Lines at the end, not counting empty ones. If not given, a last row of totals is an error.
  std::optional<std::uint64_t> skip_footer = {};
  /// Names the columns of files that have no header. With `header`, it replaces that one's names.
  std::vector<std::string> names = {};
  /// Fills a column that a file lacks with nulls.
  bool union_columns = false;
  /// As iconv names it.
  std::string encoding = "UTF-8";
  std::uint64_t max_row_size = 16 << 20;

  /// The columns to read and to compute, in order. Default: all that the files have.
  std::vector<ColumnSpec> schema = {};
  /// Types by column name, which overrule the schema's. "*" stands for all columns that have none.
  std::map<std::string, StoredType> types = {};
  /// Columns of one value, after the others. "{NAME}" or "{NAME:yyyyMMdd}" in an input's path
  /// stands for that value.
  std::vector<Constant> constants = {};

  /// More words for null, in columns of any type but text.
  std::vector<std::string> nulls = {};
  /// '.' or ','.
  std::optional<char> decimal = {};
  /// Patterns such as "dd/MM/yyyy", for the columns whose values follow one.
  std::vector<std::string> date_formats = {};
  /// A year of two digits is one of the hundred from this one.
  std::uint32_t first_year = 1940;

  /// Infers dates where every value is midnight as written, as in "2024-05-06 00:00:00+05:30".
  bool midnight_is_date = false;
  /// Columns that hold dates or moments, whatever they look like: a number is yyyyMMdd, an epoch or
  /// a spreadsheet's count of days.
  std::vector<std::string> date_columns = {};
  /// The same for times of day, in which a number is HHmmss. With `midnight_is_date`, they are
  /// null if all are midnight.
  std::vector<std::string> time_columns = {};

  /// A CSV file to write bad rows to, so that the job goes on. It appears with the job's output.
  std::string rejects = {};
  std::optional<std::uint64_t> max_rejects = {};
  /// Makes a value that cannot be read its column's default, else null, or false among booleans.
  bool relaxed = false;

  /// Of a job's second input, such as "right". An Error's settings then say whose options they are.
  std::string input_name = {};

  /// "csv", "jsonl" or "parquet"; "lines" for a column `line`; "files" for the columns `path` and
  /// `content`; or "records" for binary records, whose fields are those of `schema`. Default: by
  /// the input's name.
  std::string input_format = {};
  /// For records: "little" or "big".
  std::string byte_order = "little";
  /// For records: the bytes before each file's first.
  std::uint64_t skip_bytes = 0;

  /// The path of an AsciiIngest format file that describes the input.
  std::string format_file = {};
  /// With that, repeats of a separator count as one.
  bool greedy = false;

  /// For a database: the query to read, in place of a table.
  std::string sql = {};

  /// Reads a column on its own clock, and not as instants, if most values are midnight at some
  /// offset from UTC. Such values stand for days.
  bool local_midnight_is_date = true;
  /// Hears of each of the input's files, with its `file_stem()`.
  std::function<void(const std::string& path, const std::string& stem)> on_file = {};

  /// Columns of delimited text in which a decimal with more digits than a float keeps is a bad row,
  /// and so is a leading zero in an integer. "*" stands for all that have no declared type.
  std::vector<std::string> exact_columns = {};
};

/// The rows of files, folders and globs, in the order given. "-" is standard input, a name that
/// ends in ".gz" or ".zst" is decompressed, and "FILE.h5" or "FILE.h5:/PATH" is HDF5. Expressions
/// on the result may use `file_path()`, `file_name()` and `file_stem()`. Or the one input is a
/// table, of which the result is the version of this moment, or a database's URL. Collective: it
/// lists and samples the input.
Dataset read(Context& context, const std::vector<std::string>& inputs,
             const ReadOptions& options = {});

/// The rows of rank 0's `stream`, which must outlive the result. Like standard input, it serves for
/// one job only, unless it is short.
Dataset read(Context& context, std::istream& stream, const ReadOptions& options = {});

/// Rows that have their types already, as `read` gives those of a Parquet file: with the columns,
/// types and constants that `options` ask for. Collective.
Dataset read(const Dataset& rows, const ReadOptions& options);

/// What a job is to read, in a way of its own choosing: the `rows` if there are any, else the
/// files.
struct Input {
  std::vector<std::string> paths = {};
  std::optional<Dataset> rows = {};

  bool empty() const { return paths.empty() && !rows; }
  /// Collective.
  Dataset open(Context& context, const ReadOptions& options) const {
    return rows ? read(*rows, options) : read(context, paths, options);
  }
};

/// The columns as `read` would find them, to edit and pass back as a schema. Collective.
std::vector<ColumnSpec> infer_schema(Context& context, const std::vector<std::string>& inputs,
                                     const ReadOptions& options = {});

/// Throws the usage Error that `read` would, if the options make no sense.
void check_input(const ReadOptions& options);

}  // namespace quern
