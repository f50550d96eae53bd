#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "connector/host.h"
#include "files/file_watch.h"
#include "quern/column.h"

namespace quern::detail {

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
};

/// The files that `inputs` name, in their order. A folder is read recursively, less the names that
/// begin with "." or "_". Folders and globs are sorted by path. Matching nothing is an error.
std::vector<InputFile> list_inputs(const std::vector<std::string>& inputs);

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

/// That less a compression suffix and ".csv", ".txt", ".tsv" or ".h5".
std::string file_stem(const std::string& path);

/// `schema` and then a hidden column for each of file_path(), file_name() and file_stem().
Schema with_file_functions(Schema schema);

/// The values of one of those, by its place among them.
ColumnPtr file_column(std::size_t function, const std::string& path, std::size_t rows);

}  // namespace quern::detail
