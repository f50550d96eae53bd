#include "checkpoint/folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <sstream>

namespace quern::detail {
namespace {

namespace fs = std::filesystem;

constexpr int new_file = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC;

// What the names of all ranks' files for one save and ledger begin with.
std::string stem_of(const SavedPiece& piece) {
  return fmt::format("data-{}-{}-", piece.save, piece.ledger);
}

struct flock whole_file() {
  struct flock lock = {};
  lock.l_type = F_WRLCK;
  return lock;
}

Error damaged(const std::string& folder) {
  return Error("the checkpoint in " + printable(folder) + " is damaged",
               "remove that folder to start afresh");
}

}  // namespace

std::uint64_t checksum_of(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::string CheckpointFolder::path_of(std::string_view name) const {
  return fmt::format("{}/quern-{}", path_, name);
}

std::string CheckpointFolder::path_of(const SavedPiece& piece) const {
  return path_of(stem_of(piece) + std::to_string(piece.rank));
}

std::vector<std::string> CheckpointFolder::names_like(std::string_view start) const {
  constexpr std::string_view prefix = "quern-";
  std::vector<std::string> names;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, ignored)) {
    if (const std::string name = entry.path().filename();
        name.starts_with(fmt::format("{}{}", prefix, start))) {
      names.push_back(name.substr(prefix.size()));
    }
  }
  return names;
}

Error CheckpointFolder::write_failure() const {
  return system_error("cannot write the checkpoint in " + printable(path_));
}

// Some parallel file systems have no locks. The job then runs unguarded.
void CheckpointFolder::take() {
  if (std::error_code failure; !fs::create_directories(path_, failure) && failure) {
    throw Error("cannot make the folder " + printable(path_) + ": " + failure.message());
  }
  lock_ = Descriptor(open(path_of("lock").c_str(), new_file, 0666));
  if (!lock_.is_open()) {
    throw write_failure();
  }
  if (struct flock lock = whole_file();
      fcntl(lock_.get(), F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES)) {
    throw Error("another run is using the checkpoint in " + printable(path_),
                "give each job a folder of its own");
  }
  for (const std::string& name : names_like("rank-")) {
    unlink(path_of(name).c_str());
  }
}

bool CheckpointFolder::is_taken() const {
  const Descriptor file(open(path_of("lock").c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) {
    throw Error("no run has used " + printable(path_) + " as its " + setting("checkpoint"));
  }
  struct flock lock = whole_file();
  return fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

Bytes CheckpointFolder::read_state() const {
  const Descriptor file(open(path_of("state").c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open() && errno == ENOENT) {
    return {};
  }
  struct stat status = {};
  Bytes bytes(fstat(file.get(), &status) == 0 ? static_cast<std::size_t>(status.st_size) : 0, 0);
  if (!file.is_open() || !file.read_at(0, bytes.data(), bytes.size())) {
    throw system_error("cannot read the checkpoint in " + printable(path_));
  }
  const Bytes state = bytes.substr(std::min(sizeof(std::uint64_t), bytes.size()));
  if (state.empty() || WireReader(bytes).get<std::uint64_t>() != checksum_of(state)) {
    throw Error(
        "the checkpoint in " + printable(path_) + " is damaged, or of an earlier release of quern",
        "finish the job with that release, or remove the folder to start afresh");
  }
  return state;
}

void CheckpointFolder::write_state(const SavedState& state) const {
  const Descriptor folder(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const Descriptor file(open(path_of("next").c_str(), new_file, 0666));
  const Bytes bytes = state.bytes();
  Bytes checksum;
  put(checksum, checksum_of(bytes));
  if (!file.is_open() || !file.write_at(0, checksum + bytes)) {
    throw write_failure();
  }
  sync(file);
  sync(folder);
  if (rename(path_of("next").c_str(), path_of("state").c_str()) != 0) {
    throw write_failure();
  }
  sync(folder);
  std::set<std::string> listed;
  for (const auto& [path, entry] : state.ledgers) {
    std::ranges::transform(entry.lists, std::inserter(listed, listed.end()), stem_of);
  }
  remove_data(listed);
}

void CheckpointFolder::remove_state() const {
  if (unlink(path_of("state").c_str()) != 0 && errno != ENOENT) {
    throw system_error("the job is done, but cannot remove its checkpoint in " + printable(path_));
  }
  remove_data({});
}

void CheckpointFolder::remove_data(const std::set<std::string>& kept) const {
  for (const std::string& name : names_like("data-")) {
    if (!kept.contains(name.substr(0, name.rfind('-') + 1))) {
      unlink(path_of(name).c_str());
    }
  }
}

Descriptor CheckpointFolder::create(const SavedPiece& piece) const {
  Descriptor file(open(path_of(piece).c_str(), new_file, 0666));
  if (!file.is_open()) {
    throw write_failure();
  }
  return file;
}

void CheckpointFolder::write(const Descriptor& file, const SavedPiece& piece,
                             std::string_view bytes) const {
  if (!file.write_at(piece.offset, bytes)) {
    throw write_failure();
  }
  // The disk then works while the job does, and a save has little to wait for.
  constexpr std::uint64_t stretch = 8 << 20;
  if (const std::uint64_t end = (piece.offset + bytes.size()) / stretch * stretch;
      end > piece.offset) {
    sync_file_range(file.get(), 0, static_cast<off_t>(end), SYNC_FILE_RANGE_WRITE);
  }
}

// Some file systems cannot sync a folder.
void CheckpointFolder::sync(const Descriptor& file) const {
  if (fsync(file.get()) != 0 && errno != EINVAL) {
    throw write_failure();
  }
}

Bytes CheckpointFolder::read(const SavedPiece& piece) const {
  const Descriptor file(open(path_of(piece).c_str(), O_RDONLY | O_CLOEXEC));
  Bytes bytes(piece.size, '\0');
  if (!file.is_open() || !file.read_at(piece.offset, bytes.data(), bytes.size())) {
    throw errno == ENOENT || errno == ENODATA
        ? damaged(path_)
        : system_error("cannot read the checkpoint in " + printable(path_));
  }
  if (checksum_of(bytes) != piece.checksum) {
    throw damaged(path_);
  }
  return bytes;
}

void CheckpointFolder::report(const RankStatus& status) const {
  const std::string path = path_of(fmt::format("rank-{}", status.rank));
  std::ofstream(path + ".next") << status.rank << ' ' << std::quoted(status.host) << ' '
                                << std::quoted(status.phase) << ' ' << status.fraction << ' '
                                << status.rows_read << ' ' << status.bytes_read << ' '
                                << status.peak_memory << ' ' << std::time(nullptr) << '\n';
  std::error_code ignored;
  fs::rename(path + ".next", path, ignored);
}

std::vector<RankStatus> CheckpointFolder::reports() const {
  std::vector<RankStatus> all;
  for (const std::string& name : names_like("rank-")) {
    RankStatus status;
    std::time_t written = 0;
    if (!name.ends_with(".next") && std::ifstream(path_of(name)) >> status.rank >>
                                        std::quoted(status.host) >> std::quoted(status.phase) >>
                                        status.fraction >> status.rows_read >> status.bytes_read >>
                                        status.peak_memory >> written) {
      status.age = std::chrono::seconds(std::max<std::time_t>(std::time(nullptr) - written, 0));
      all.push_back(std::move(status));
    }
  }
  std::ranges::sort(all, {}, &RankStatus::rank);
  return all;
}

}  // namespace quern::detail
