#include "web/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

namespace quern::web {

Error failure_to(const std::string& action) {
  return Error("cannot " + action + ": " + std::strerror(errno));
}

FileHandle::FileHandle(const fs::path& path, int flags)
    : number_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (number_ < 0) {
    throw failure_to("open " + printable(path.string()));
  }
}

FileHandle::~FileHandle() {
  if (number_ >= 0) {
    close(number_);
  }
}

std::optional<std::string> read_file(const fs::path& path, std::size_t most) {
  std::error_code ignored;
  std::ifstream file;
  if (fs::is_regular_file(path, ignored)) {
    file.open(path, std::ios::binary | std::ios::ate);
  }
  if (!file.is_open()) {
    return std::nullopt;
  }
  std::string bytes(std::min(static_cast<std::size_t>(file.tellg()), most), '\0');
  file.seekg(-std::ssize(bytes), std::ios::cur).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

Json read_json(const fs::path& path) {
  const Json value = Json::parse(read_file(path, 16 << 20).value_or(""), nullptr, false);
  return value.is_discarded() ? Json() : value;
}

void write_file(const fs::path& path, std::string_view bytes) {
  const fs::path draft = path.parent_path() / ("." + path.filename().string() + ".next");
  const FileHandle file(draft, O_WRONLY | O_CREAT | O_TRUNC);
  if (::write(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes) ||
      fsync(file.get()) != 0 || rename(draft.c_str(), path.c_str()) != 0) {
    throw failure_to("write " + printable(path.string()));
  }
  fsync(FileHandle(path.parent_path(), O_RDONLY | O_DIRECTORY).get());  // Some file systems cannot.
}

std::string json_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::optional<FileHandle> try_lock(const fs::path& path) {
  FileHandle file(path, O_RDWR | O_CREAT);
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) {
    return file;
  }
  if (errno != EWOULDBLOCK) {
    throw failure_to("lock " + printable(path.string()));
  }
  return std::nullopt;
}

bool is_plain_name(std::string_view name) {
  const auto is_plain = [](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  return !name.empty() && name.size() <= 64 && is_plain(name[0]) &&
         std::ranges::all_of(
             name, [&](char c) { return is_plain(c) || c == '.' || c == '_' || c == '-'; });
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::string pattern = parent / "XXXXXX";
  path_ = mkdtemp(pattern.data()) != nullptr
              ? pattern
              : throw failure_to("make a folder in " + printable(parent.string()));
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace quern::web
