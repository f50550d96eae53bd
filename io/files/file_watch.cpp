#include "files/file_watch.h"

#include <fmt/format.h>

#include <cerrno>
#include <chrono>
#include <ctime>
#include <thread>

#include "columns/descriptor.h"

namespace quern::detail {
namespace {

constexpr std::int64_t nanos_in_second = 1'000'000'000;

std::int64_t nanos_of(const timespec& time) { return time.tv_sec * nanos_in_second + time.tv_nsec; }

std::int64_t reading_of(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return nanos_of(now);
}

Error change_error(std::string_view change) {
  return Error(fmt::format("the file {} while the job was reading its input", change),
               "run the job again when nothing writes to the file, or give it a copy");
}

// Empty if the bytes are as they were.
std::string_view change_between(const FileState& before, const FileState& now) {
  if (now.inode != before.inode) {
    return "was replaced";
  }
  if (now.size != before.size) {
    return now.size < before.size ? "became shorter" : "grew";
  }
  const bool is_written = now.modified != before.modified ||
                          (now.changed != before.changed && now.access == before.access);
  return is_written ? "was changed" : "";
}

}  // namespace

FileState state_of(const struct stat& status) {
  return {status.st_ino,
          static_cast<std::uint64_t>(status.st_size),
          nanos_of(status.st_mtim),
          nanos_of(status.st_ctim),
          {status.st_mode, status.st_uid, status.st_gid, status.st_nlink}};
}

FileState state_of(int descriptor) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) {
    throw errno == ESTALE ? change_error("was replaced or removed") : system_error("cannot read");
  }
  return state_of(status);
}

// The kernel stamps files by its coarse clock, and some file systems keep only whole seconds. A
// time far ahead is from another machine's clock, which waiting would not catch up with.
void outwait(std::int64_t changed) {
  const bool has_whole_seconds = changed % nanos_in_second == 0;
  const std::int64_t next = changed + (has_whole_seconds ? nanos_in_second : 1);
  while (changed <= reading_of(CLOCK_REALTIME) && reading_of(CLOCK_REALTIME_COARSE) < next) {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
}

FileWatch::FileWatch(const FileState& listed, Witness witness)
    : listed_(listed),
      listed_at_(reading_of(CLOCK_REALTIME)),
      own_(witness == Witness::Self ? std::optional(listed) : std::nullopt) {}

bool FileWatch::is_seen() const {
  const std::scoped_lock lock(mutex_);
  return own_.has_value();
}

// A rank's own copy has another inode and other times, but is as long and older than the listing.
FileState FileWatch::expected(const FileState& now) const {
  const std::scoped_lock lock(mutex_);
  if (!own_) {
    own_ = now.changed <= listed_at_ ? now : listed_;
    own_->inode = now.inode;
    own_->size = listed_.size;
  }
  return *own_;
}

void FileWatch::check(int descriptor) const {
  const FileState now = state_of(descriptor);
  if (const std::string_view change = change_between(expected(now), now); !change.empty()) {
    throw change_error(change);
  }
}

// NFS may answer from a cache, but what a job has read was checked as it was read.
void FileWatch::check(const std::string& path) const {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    throw(errno == ENOENT ? change_error("was removed") : system_error("cannot open")).at(path);
  }
  const FileState now = state_of(status);
  if (const std::string_view change = change_between(expected(now), now); !change.empty()) {
    throw change_error(change).at(path);
  }
}

}  // namespace quern::detail
