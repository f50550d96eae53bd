#include "files/output_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "columns/descriptor.h"
#include "files/decode.h"
#include "files/folder_keys.h"
#include "files/output_file.h"
#include "files/reach.h"

namespace quern::detail {
namespace {

namespace fs = std::filesystem;

// A slip such as naming one's home must not cost its files.
void expect_only_partitions(const fs::path& folder,
                            const std::function<bool(const std::string&)>& is_input) {
  for (auto entry = fs::recursive_directory_iterator(folder); entry != end(entry); ++entry) {
    const std::string name = entry->path().filename().string();
    const bool is_marker = name == "_SUCCESS" || name.ends_with("_metadata") ||
                           name.ends_with(".crc") || name == ".DS_Store";
    const bool is_data = entry.depth() != 0 && file_stem(name) != uncompressed_name(name);
    if (entry->is_directory() ? folder_keys(name + "/").empty() : !is_data && !is_marker) {
      throw Error(
          "the output holds " + in_quotes(name) + ", which is no partition, so it is not replaced",
          "remove the folder yourself, or name another");
    }
    if (entry->is_regular_file() && is_input(entry->path().string())) {
      throw Error("the output holds an input", "write to another folder");
    }
  }
}

std::string find_folder(const std::string& name, bool may_replace,
                        const std::function<bool(const std::string&)>& is_input) {
  expect_writable(name);
  fs::path path = fs::weakly_canonical(fs::absolute(name));
  path = path.has_filename() ? path : path.parent_path();
  if (!fs::is_directory(path.parent_path())) {
    throw Error("there is no folder " + in_quotes(path.parent_path().string()), "create it first");
  }
  if (!fs::exists(fs::symlink_status(path))) {
    return path.string();
  }
  if (!fs::is_directory(path)) {
    throw Error("the output is a file, and partitions go to a folder",
                "remove it, or name another");
  }
  if (!may_replace) {
    throw Error("the output exists already",
                "remove it; or, to replace all its partitions, add " + setting("mode", "replace"));
  }
  if (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) {
    throw system_error("cannot replace the output");
  }
  expect_only_partitions(path, is_input);
  return path.string();
}

}  // namespace

OutputFolder::OutputFolder(Host& host, const std::string& path, bool may_replace,
                           const std::function<bool(const std::string&)>& is_input)
    : host_(host), name_(printable(path)), may_replace_(may_replace) {
  try {
    path_ = host.rank() == 0 ? find_folder(path, may_replace, is_input) : "";
  } catch (const fs::filesystem_error& error) {
    throw Error("cannot look at the output: " + error.code().message()).at(name_);
  } catch (const Error& error) {
    throw error.at(name_);
  }
  path_ = host.broadcast(path_);
}

void OutputFolder::start() {
  draft_ = std::make_unique<TemporaryName>(host_.broadcast(hidden_name_beside(path_)));
  // Rows that replace a folder are private until they get its permissions.
  check(host_.rank() != 0 ||
            mkdir(draft_->c_str(), access(path_.c_str(), F_OK) == 0 ? 0700 : 0777) == 0,
        "cannot create the output");
  host_.min(0);  // No rank goes on before rank 0 has made it.
  if (access(draft_->c_str(), W_OK) != 0) {
    throw Error(host_.node_name() + " cannot write to the output",
                "put it on a file system that all ranks share")
        .at(name_);
  }
}

void OutputFolder::write(const std::string& name, std::string_view bytes, bool appends) const {
  const std::string start = std::string(draft_->c_str()) + "/";
  for (std::size_t slash = 0; (slash = name.find('/', slash + 1)) != std::string::npos;) {
    check(mkdir((start + name.substr(0, slash)).c_str(), 0777) == 0 || errno == EEXIST,
          "cannot create the folder " + in_quotes(name.substr(0, slash)));
  }
  const Descriptor file(
      open((start + name).c_str(), (appends ? 0 : O_CREAT | O_EXCL) | O_WRONLY | O_CLOEXEC, 0666));
  check(file.is_open() &&
            file.write_at(static_cast<std::uint64_t>(lseek(file.get(), 0, SEEK_END)), bytes),
        "cannot write " + in_quotes(name));
  sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
}

// One call for all files and folders, of which there may be very many.
void OutputFolder::flush() const {
  const Descriptor folder(open(draft_->c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  check(folder.is_open() && syncfs(folder.get()) == 0, "cannot write");
}

// What is replaced goes with the draft's name. Where the two cannot be swapped, as on NFS, there is
// no folder for a moment.
void OutputFolder::commit() {
  const char* draft = draft_->c_str();
  const char* path = path_.c_str();
  if (struct stat old = {}; !may_replace_ || stat(path, &old) != 0) {
    check(std::rename(draft, path) == 0, "cannot create the output");
  } else {
    keep_permissions(Descriptor(open(draft, O_RDONLY | O_DIRECTORY | O_CLOEXEC)), path_);
    if (renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_EXCHANGE) != 0) {
      const std::string aside = hidden_name_beside(path_);
      check(std::rename(path, aside.c_str()) == 0, "cannot replace the output");
      check(std::rename(draft, path) == 0,
            "cannot replace the output, which is now " + printable(aside));
      const TemporaryName removed(aside);
    }
  }
  const Descriptor parent(
      open(fs::path(path_).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  check(!parent.is_open() || fsync(parent.get()) == 0 || errno == EINVAL,
        "the output is whole, but may not survive a crash");
}

void OutputFolder::check(bool succeeded, std::string_view what) const {
  if (!succeeded) {
    throw system_error(what).at(name_);
  }
}

}  // namespace quern::detail
