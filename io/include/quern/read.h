#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "quern/dataset.h"

namespace quern {

/// How to read delimited text. What is not given is found out from the files, or is the dialect's.
struct ReadOptions {
  /// "auto" reads a file as a person would. "default", "trim", "rfc4180", "excel", "tdf" and
  /// "mysql" guess nothing about its layout.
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

  /// Types by column name. "*" stands for all other columns.
  std::map<std::string, Type> types = {};
  /// Infers dates where every value is midnight as written, as in "2024-05-06 00:00:00+05:30".
  bool midnight_is_date = false;

  /// A CSV file to write bad rows to, so that the job goes on. It appears with the job's output.
  std::string rejects = {};
  std::optional<std::uint64_t> max_rejects = {};
  /// Makes a value that cannot be read null, or false in a column of booleans.
  bool relaxed = false;
};

/// The rows of files, folders and globs, in the order given. "-" is standard input, and a name that
/// ends in ".gz" or ".zst" is decompressed. Expressions on the result may use `file_path()`,
/// `file_name()` and `file_stem()`. Collective: it lists and samples the input.
Dataset read(Context& context, const std::vector<std::string>& inputs,
             const ReadOptions& options = {});

/// The rows of rank 0's `stream`, which must outlive the result. Like standard input, it serves for
/// one job only, unless it is short.
Dataset read(Context& context, std::istream& stream, const ReadOptions& options = {});

/// Throws the usage Error that `read` would, if the options make no sense.
void check_input(const ReadOptions& options);

}  // namespace quern
