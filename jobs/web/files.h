#pragma once

// The small files of a workspace.

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <utility>

#include "quern/error.h"

namespace quern::web {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// "cannot `action`", and the system's words for errno.
Error failure_to(const std::string& action);

class FileHandle {
 public:
  explicit FileHandle(int number = -1) : number_(number) {}
  /// As open(2), for this process alone. Throws if that fails.
  FileHandle(const fs::path& path, int flags);
  FileHandle(FileHandle&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileHandle& operator=(FileHandle&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileHandle();

  int get() const { return number_; }

 private:
  int number_;
};

/// Its last so many bytes; nothing if it cannot be opened.
std::optional<std::string> read_file(const fs::path& path, std::size_t most = 1 << 20);
/// Null unless the file holds JSON.
Json read_json(const fs::path& path);

/// It appears whole, and lasts through a crash.
void write_file(const fs::path& path, std::string_view bytes);

/// Bytes that are not UTF-8 are replaced.
std::string json_text(const Json& value);

/// Nothing if another holds it. It lasts until all copies of the handle have gone, in any process.
std::optional<FileHandle> try_lock(const fs::path& path);

/// Whether it may name an import, a person or a group, and so a file: it is up to 64 letters,
/// digits, and . _ - of which none comes first.
bool is_plain_name(std::string_view name);
constexpr const char* plain_name_rule =
    "a name is up to 64 letters, digits, dots, dashes and underscores, and begins with a letter or "
    "digit";

/// A new folder that only this user can open. It goes with all that is in it.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const fs::path& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace quern::web
