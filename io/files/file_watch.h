// Notices that a file is no longer the one that a job began with.
#pragma once

#include <sys/stat.h>

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

namespace quern::detail {

/// What the system says of a file. Times are in nanoseconds since 1970.
struct FileState {
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  std::int64_t modified = 0;
  /// The ctime, which a writer cannot set back.
  std::int64_t changed = 0;
  /// Mode, owner, group and links, which move the ctime though the bytes stay.
  std::array<std::uint64_t, 4> access = {};

  bool operator==(const FileState&) const = default;
};

FileState state_of(const struct stat& status);
FileState state_of(int descriptor);

/// Returns once another write would give the file a later ctime than `changed`. That takes a tick
/// of the file system's clock at most, and no time unless the file has just been written.
void outwait(std::int64_t changed);

/// For many threads.
class FileWatch {
 public:
  /// Who took the state: this process, or another rank, which may have its own copy of the file.
  enum class Witness : std::uint8_t { Self, OtherRank };

  explicit FileWatch(const FileState& listed, Witness witness = Witness::Self);

  const FileState& listed() const { return listed_; }
  /// Whether this process has looked at the file.
  bool is_seen() const;

  /// Throws, without naming the file, if it has changed. Called after a read, it vouches for the
  /// bytes of that read.
  void check(int descriptor) const;

  /// The same for whatever is at `path` now, which the error names.
  void check(const std::string& path) const;

 private:
  FileState expected(const FileState& now) const;

  FileState listed_;
  std::int64_t listed_at_;
  mutable std::mutex mutex_;
  mutable std::optional<FileState> own_;
};

}  // namespace quern::detail
