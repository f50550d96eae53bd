#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace quern::detail {

struct InputFile {
  std::string path;
  std::uint64_t size = 0;
  /// False for standard input, a pipe or a device, which can be read only once and in order.
  bool is_regular = true;
  /// Whether the same file, by whatever name, came earlier in the list.
  bool is_repeat = false;
  bool is_standard_input = false;
};

/// The files that `inputs` name, in their order. A folder is read recursively, less the names that
/// begin with "." or "_". Folders and globs are sorted by path. Matching nothing is an error.
std::vector<InputFile> list_inputs(const std::vector<std::string>& inputs);

/// Whether `path` is one of `files`, by whatever name.
bool is_among(const std::string& path, const std::vector<InputFile>& files);

/// The last part of `path`.
std::string file_name(const std::string& path);

/// That less a compression suffix and ".csv", ".txt", ".tsv" or ".h5".
std::string file_stem(const std::string& path);

/// What expressions can learn of a row's file. A Source offers each as a hidden column.
struct FileFunction {
  std::string_view name;
  std::string (*of)(const std::string& path);
};

constexpr auto file_functions = std::to_array<FileFunction>({
    {"file_path()", [](const std::string& path) { return path; }},
    {"file_name()", file_name},
    {"file_stem()", file_stem},
});

}  // namespace quern::detail
