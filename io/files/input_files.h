#pragma once

#include <memory>
#include <vector>

#include "files/stream.h"
#include "quern/source.h"

namespace quern::detail {

/// The part of a split that lies in one file, in that file's offsets.
struct FilePart {
  std::size_t file;
  std::uint64_t begin;
  std::uint64_t end;
};

/// The files of one input, laid end to end, so that a position names a file and an offset in it.
class InputFiles {
 public:
  /// `stream`, if given, stands for the one file.
  InputFiles(std::vector<InputFile> files, std::string encoding, std::istream* stream);

  const std::vector<InputFile>& files() const { return files_; }
  std::uint64_t size() const { return starts_.back(); }
  std::uint64_t start_of(std::size_t file) const { return starts_[file]; }

  /// Such as "prices.csv" or "3 files".
  std::string name() const;

  /// Whether some file cannot be read from the middle.
  bool need_streams() const;
  /// The rank that looks at a file first, and that reads it if it is a stream. Pipes are rank 0's.
  std::size_t owner(std::size_t file, std::size_t ranks) const {
    return files_[file].is_regular ? file % ranks : 0;
  }
  /// Whether the pipes among the files proved so short that they are kept whole. On rank 0.
  bool can_be_reread() const;

  /// In order. Empty files have none.
  std::vector<FilePart> parts(Split split) const;

  /// A file's bytes, decompressed and as UTF-8. One thread at a time may open a given file.
  StreamPtr open_decoded(std::size_t file, bool only_peeks = false) const;

 private:
  std::vector<InputFile> files_;
  std::string encoding_;
  std::istream* stream_;
  std::vector<std::uint64_t> starts_;
  mutable std::vector<std::shared_ptr<Replay>> replays_;
};

}  // namespace quern::detail
