#include "table/folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "files/reach.h"
#include "table/seal.h"

namespace quern::detail {
namespace {

namespace fs = std::filesystem;

Descriptor open_folder(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

// Some file systems cannot sync a folder, and a folder above the table may not be ours to read.
void sync_folder(const std::string& path) {
  const Descriptor folder = open_folder(path);
  if (folder.is_open() ? fsync(folder.get()) != 0 && errno != EINVAL : errno != EACCES) {
    throw system_error("cannot sync").at(printable(path));
  }
}

Error damage(const std::string& path, std::string_view cause) {
  return Error(cause, "restore it from a backup, or import its partition again with " +
                          setting("mode", "replace"))
      .at(printable(path));
}

void expect_checksum(const std::string& path, const Descriptor& opened, const StoredFile& file) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> hash(XXH3_createState(),
                                                                      XXH3_freeState);
  if (XXH3_64bits_reset(hash.get()) != XXH_OK) {
    throw std::bad_alloc();
  }
  Buffer block(128 << 10);
  for (std::uint64_t at = 0; at < file.bytes; at += block.size()) {
    const std::size_t count = std::min<std::uint64_t>(block.size(), file.bytes - at);
    if (!opened.read_at(at, block.data(), count)) {
      throw system_error("cannot read").at(printable(path));
    }
    XXH3_64bits_update(hash.get(), block.data(), count);
  }
  if (XXH3_64bits_digest(hash.get()) != file.checksum) {
    throw damage(path, "this file of the table is damaged: it fails its checksum");
  }
}

}  // namespace

/// The files with no seal that have passed their checksum, as they were then.
struct TableFolder::Verified {
  std::mutex mutex;
  std::map<std::string, FileState> states;
};

TableFolder::TableFolder(std::string path)
    : path_(std::move(path)), verified_(std::make_shared<Verified>()) {
  if (path_.empty()) {
    throw Error::usage("the table's path is empty");
  }
  while (path_.size() > 1 && path_.ends_with('/')) {
    path_.pop_back();
  }
}

std::string TableFolder::path_of(std::string_view name) const {
  std::string path = path_ + "/" + std::string(name);
  expect_readable(path, path_);
  return path;
}

bool TableFolder::has_manifests() const {
  std::error_code ignored;
  return fs::is_directory(path_of(manifests), ignored);
}

void TableFolder::create() {
  std::error_code failure;
  // Another writer may be creating the table too, and makes the folder of the manifests first.
  if (fs::exists(path_, failure) &&
      !(fs::is_directory(path_, failure) && fs::is_empty(path_, failure)) && !has_manifests()) {
    throw Error(failure ? failure.message() : "this is neither a table nor an empty folder")
        .at(printable(path_));
  }
  std::vector<fs::path> missing;
  for (fs::path folder = fs::absolute(path_); !fs::exists(folder, failure) && !failure;
       folder = folder.parent_path()) {
    missing.push_back(folder);
  }
  if (fs::create_directories(path_, failure); failure) {
    throw Error("cannot create the table's folder: " + failure.message()).at(printable(path_));
  }
  is_new_ = !missing.empty();
  for (const fs::path& folder : missing) {
    sync_folder(folder.parent_path());
  }
  make_folders_above(std::string(manifests) + "/");
}

void TableFolder::remove_if_unused() const {
  if (rmdir(path_of(manifests).c_str()) == 0 && is_new_) {
    rmdir(path_.c_str());
  }
}

void TableFolder::take_group(const Descriptor& file) const {
  struct stat folder {};
  struct stat own {};
  if (stat(path_.c_str(), &folder) == 0 && fstat(file.get(), &own) == 0 &&
      own.st_gid != folder.st_gid) {
    [[maybe_unused]] const int is_refused =
        fchown(file.get(), static_cast<uid_t>(-1), folder.st_gid);
  }
}

void TableFolder::make_folders_above(const std::string& name) const {
  for (std::size_t end = name.find('/'); end != std::string::npos; end = name.find('/', end + 1)) {
    const std::string folder = path_of(name.substr(0, end));
    if (mkdir(folder.c_str(), 0777) == 0) {
      take_group(open_folder(folder));
    } else if (errno != EEXIST && errno != ENOENT) {
      throw system_error("cannot create the folder").at(printable(folder));
    }
  }
}

// A clean-up may remove a folder while it is still empty.
Descriptor TableFolder::create_file(const std::string& name) const {
  constexpr int most_attempts = 8;
  const std::string path = path_of(name);
  for (int attempt = 1;; ++attempt) {
    Descriptor file(open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
    if (file.is_open()) {
      take_group(file);
      return file;
    }
    if (errno != ENOENT || attempt == most_attempts) {
      throw system_error("cannot create",
                         errno == ENOENT ? "every rank must see the table's folder" : "")
          .at(printable(path));
    }
    make_folders_above(name);
  }
}

void TableFolder::fill(const Descriptor& file, const std::string& name,
                       std::string_view bytes) const {
  if (!file.write_at(0, bytes) || (fsync(file.get()) != 0 && errno != EINVAL)) {
    throw system_error("cannot write").at(printable(path_of(name)));
  }
}

StoredFile TableFolder::write(const std::string& name, std::string_view bytes) const {
  fill(create_file(name), name, bytes);
  return {name, bytes.size(), XXH3_64bits(bytes.data(), bytes.size()), seal_of(bytes)};
}

void TableFolder::sync_names(const std::vector<std::string>& names) const {
  std::set<std::string> folders = {""};
  for (const std::string& name : names) {
    for (std::size_t end = name.find('/'); end != std::string::npos;
         end = name.find('/', end + 1)) {
      folders.insert(name.substr(0, end));
    }
  }
  for (const std::string& folder : folders) {
    sync_folder(path_of(folder));
  }
}

std::optional<std::string> TableFolder::read(const std::string& name) const {
  const std::string path = path_of(name);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open() && errno == ENOENT) {
    return std::nullopt;
  }
  struct stat status {};
  if (file.is_open() && fstat(file.get(), &status) == 0) {
    std::string bytes(static_cast<std::size_t>(status.st_size), '\0');
    if (file.read_at(0, bytes.data(), bytes.size())) {
      return bytes;
    }
  }
  throw system_error("cannot read").at(printable(path));
}

void TableFolder::expect(const StoredFile& file) const {
  const std::string path = path_of(file.path);
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    throw errno == ENOENT ? damage(path, "this file of the table is missing")
                          : system_error("cannot read").at(printable(path));
  }
  if (std::cmp_not_equal(status.st_size, file.bytes)) {
    throw damage(path, fmt::format("this file of the table is damaged: it has {} bytes, not {}",
                                   status.st_size, file.bytes));
  }
}

FileState TableFolder::identify(const StoredFile& file, int descriptor) const {
  const std::string path = path_of(file.path);
  const Descriptor opened(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  if (!opened.is_open()) {
    throw system_error("cannot read").at(printable(path));
  }
  const FileState state = state_of(descriptor);
  if (file.seal) {
    if (stored_seal(opened, file.bytes) != file.seal) {
      throw damage(path, "this file of the table is damaged: another has taken its place");
    }
    return state;
  }
  std::unique_lock lock(verified_->mutex);
  if (verified_->states[file.path] != state) {
    lock.unlock();
    expect_checksum(path, opened, file);
    lock.lock();
    verified_->states[file.path] = state;
  }
  return state;
}

void TableFolder::verify(const StoredFile& file) const {
  expect(file);
  const std::string path = path_of(file.path);
  const Descriptor opened(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!opened.is_open()) {
    throw system_error("cannot read").at(printable(path));
  }
  expect_checksum(path, opened, file);
}

}  // namespace quern::detail
