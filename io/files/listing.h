#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "connector/host.h"
#include "files/file_watch.h"
#include "quern/column.h"

namespace quern::detail {

class Archive;

struct InputFile {
  std::string path;
  std::uint64_t size = 0;
  /// False for standard input, a pipe or a device, which can be read only once and in order.
  bool is_regular = true;
  /// Whether the same file, by whatever name, came earlier in the list.
  bool is_repeat = false;
  bool is_standard_input = false;
  /// Of a regular file that was listed.
  std::shared_ptr<const FileWatch> watch = {};
  /// Which of the listed inputs names it.
  std::size_t input = 0;
  /// Of an archive that is named as in "prices.zip/2024/*.csv": the part after it.
  std::string member_pattern = {};
  /// Of a member of an archive, which `path` then only labels.
  std::shared_ptr<Archive> archive = {};
  std::size_t member = 0;

  /// Its own path, or its archive's.
  const std::string& stored_path() const;
  /// Whether its bytes can be read at any offset.
  bool is_seekable() const { return is_regular && !archive; }
};

/// The files that `inputs` name, in their order. A folder is read recursively, less hidden names.
/// Folders and globs are sorted by path. Matching nothing is an error. Archives are not opened.
std::vector<InputFile> list_inputs(const std::vector<std::string>& inputs);

/// Whether a name begins with "." or, unless it is KEY=VALUE, with "_".
bool is_hidden(std::string_view name);

/// Throws if `path` lies in the log of a Delta Lake or Hudi table, whose files are not its rows.
void refuse_table_log(const std::string& path);

/// A file that describes a job, and that every rank reads. Throws a usage Error unless it is a
/// regular one, as a pipe would tell each of them something else.
InputFile settings_file(const std::string& path);

/// As for Source::fingerprint: empty unless all are regular files.
std::string fingerprint_of(const std::vector<InputFile>& files);

/// Throws if the file has changed since it was listed.
void expect_as_listed(const InputFile& file);

/// The same for all of `files` that this rank has listed or read.
void expect_unchanged(const std::vector<InputFile>& files, Host& host);

/// Whether `path` is one of `files`, by whatever name. On the rank that listed them.
bool is_among(const std::string& path, const std::vector<InputFile>& files);

/// The last part of `path`.
std::string file_name(const std::string& path);

/// That less the extensions of a compression and of a format.
std::string file_stem(const std::string& path);

/// `schema` and then a hidden column for each of file_path(), file_name() and file_stem().
Schema with_file_functions(Schema schema);

/// The values of one of those, by its place among them.
ColumnPtr file_column(std::size_t function, const std::string& path, std::size_t rows);

}  // namespace quern::detail
