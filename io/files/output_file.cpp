#include "files/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <utility>

#include "files/temporary_name.h"

namespace quern::detail {
namespace {

constexpr std::uint64_t writeback_bytes = 8 << 20;

class OutputFile final : public Destination {
 public:
  OutputFile(Host& host, const std::string& path, std::string name)
      : host_(host),
        path_(path),
        folder_(path.substr(0, path.rfind('/') + 1)),
        name_(std::move(name)) {}

  void start() override {
    file_ = Descriptor();
    // Every rank removes the name on a signal, as a launcher may kill the others outright.
    temporary_ = std::make_unique<TemporaryName>(host_.broadcast(hidden_name_beside(path_)));
    if (host_.rank() == 0) {
      create();
    }
    host_.min(0);  // No rank goes on before rank 0 has made the file.
    if (host_.rank() != 0) {
      file_ = Descriptor(open(temporary_->c_str(), O_WRONLY | O_NOFOLLOW | O_CLOEXEC));
    }
    is_shared_ = host_.min(file_.is_open() ? 1 : 0) == 1;
  }

  // A folder that some rank cannot see is still good enough for rank 0.
  bool writes_anywhere() const override { return is_shared_; }

  void write(std::uint64_t offset, std::string_view bytes) override {
    check(file_.write_at(offset, bytes), "cannot write");
    // The disk then works while the job does, and leaves little for fsync to wait for.
    const std::uint64_t settled = (offset + bytes.size()) / writeback_bytes * writeback_bytes;
    if (settled > offset) {
      sync_file_range(file_.get(), 0, static_cast<off_t>(settled), SYNC_FILE_RANGE_WRITE);
    }
  }

  std::string draft_path() override {
    if (std::exchange(is_nameless_, false)) {
      check(linkat(AT_FDCWD, descriptor_path().c_str(), AT_FDCWD, temporary_->c_str(),
                   AT_SYMLINK_FOLLOW) == 0,
            "cannot create the output");
    }
    return temporary_->c_str();
  }

  void flush() override {
    if (file_.is_open()) {
      check(sync(file_), "cannot write");
    }
    if (host_.rank() != 0) {
      file_ = Descriptor();
    }
  }

  void commit() override {
    keep_permissions(file_, path_);
    draft_path();
    check(std::rename(temporary_->c_str(), path_.c_str()) == 0, "cannot replace the output");
    const Descriptor folder(open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    check(!folder.is_open() || sync(folder), "the output is whole, but may not survive a crash");
  }

 private:
  // Some file systems have no way to do it.
  static bool sync(const Descriptor& file) { return fsync(file.get()) == 0 || errno == EINVAL; }

  void check(bool succeeded, std::string_view what) const {
    if (!succeeded) {
      const bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
      throw system_error(what, is_full ? "make room, write elsewhere, or compress with .zst" : "")
          .at(name_);
    }
  }

  std::string descriptor_path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

  // A file with no name goes even if the process is killed, but other ranks cannot open it.
  void create() {
    // Rows that replace a file are private until they get its permissions.
    const mode_t mode = access(path_.c_str(), F_OK) == 0 ? 0600 : 0666;
    if (host_.ranks() == 1) {
      file_ = Descriptor(open(folder_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
    }
    is_nameless_ = file_.is_open() && access(descriptor_path().c_str(), F_OK) == 0;
    if (!is_nameless_) {
      const int file = open(temporary_->c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
      check(file >= 0, "cannot create a file in the output's folder");
      file_ = Descriptor(file);
    }
  }

  Host& host_;
  std::string path_;
  std::string folder_;  // ends in a slash
  std::string name_;
  std::unique_ptr<TemporaryName> temporary_;
  Descriptor file_;
  bool is_nameless_ = false;
  bool is_shared_ = false;
};

}  // namespace

std::string hidden_name_beside(const std::string& path) {
  std::random_device random;
  return fmt::format("{}.quern-{:08x}{:08x}.tmp", path.substr(0, path.rfind('/') + 1), random(),
                     random());
}

// Only root can keep the owner, and some file systems have no permissions to set.
void keep_permissions(const Descriptor& file, const std::string& path) {
  struct stat old = {};
  if (stat(path.c_str(), &old) != 0) {
    return;
  }
  const bool keeps_group = fchown(file.get(), old.st_uid, old.st_gid) == 0 ||
                           fchown(file.get(), static_cast<uid_t>(-1), old.st_gid) == 0;
  // Another group gets no more than everybody had.
  const mode_t allowed = keeps_group ? 0777 : 0707 | (old.st_mode & 07) << 3;
  fchmod(file.get(), old.st_mode & allowed);
}

std::unique_ptr<Destination> output_file(Host& host, const std::string& path, std::string name) {
  return std::make_unique<OutputFile>(host, path, std::move(name));
}

}  // namespace quern::detail
