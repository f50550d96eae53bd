#pragma once

#include <optional>
#include <set>
#include <string>

#include "checkpoint/state.h"
#include "columns/descriptor.h"
#include "quern/checkpoint.h"

namespace quern::detail {

/// The files of a checkpoint. Their names begin with "quern-", and it touches no others.
/// A save counts once the state that lists its pieces is renamed into place.
class CheckpointFolder {
 public:
  explicit CheckpointFolder(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }

  /// Makes the folder and takes it for this run. Throws if another run has it.
  void take();
  bool is_taken() const;

  /// Empty if nothing is saved.
  Bytes read_state() const;
  /// Durably. Then removes the files of pieces that `state` does not list.
  void write_state(const SavedState& state) const;
  void remove_state() const;

  std::string path_of(const SavedPiece& piece) const;
  /// The file for such pieces, new and empty.
  Descriptor create(const SavedPiece& piece) const;
  void write(const Descriptor& file, const SavedPiece& piece, std::string_view bytes) const;
  void sync(const Descriptor& file) const;
  /// Throws if they are not those of its checksum.
  Bytes read(const SavedPiece& piece) const;

  /// A report that cannot be written is no reason to stop a job.
  void report(const RankStatus& status) const;
  std::vector<RankStatus> reports() const;

 private:
  std::string path_of(std::string_view name) const;
  std::vector<std::string> names_like(std::string_view start) const;
  void remove_data(const std::set<std::string>& kept) const;
  Error write_failure() const;

  std::string path_;
  Descriptor lock_;
};

std::uint64_t checksum_of(std::string_view bytes);

}  // namespace quern::detail
