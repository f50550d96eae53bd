#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "csv/layout.h"
#include "files/stream.h"
#include "files/text.h"
#include "quern/read.h"
#include "quern/source.h"

namespace quern::detail {

/// The part of a split that lies in one file, in that file's offsets.
struct FilePart {
  std::size_t file;
  std::uint64_t begin;
  std::uint64_t end;
};

/// The files of one input, laid end to end, so that a position names a file and an offset in it.
/// A file's layout is found when it is first needed, by the ranks that read it. For many threads.
class FileSet {
 public:
  /// `stream`, if given, stands for the one file.
  FileSet(std::vector<InputFile> files, ReadOptions options, std::istream* stream = nullptr);

  const std::vector<InputFile>& files() const { return files_; }
  const ReadOptions& options() const { return options_; }
  std::uint64_t size() const { return starts_.back(); }
  std::uint64_t start_of(std::size_t file) const { return starts_[file]; }

  /// Whether the files are read as streams, because some cannot be read from the middle.
  bool is_streamed() const { return is_streamed_; }
  /// The rank that looks at a file first, and that reads it if it is a stream. Pipes are rank 0's.
  std::size_t owner(std::size_t file, std::size_t ranks) const {
    return files_[file].is_regular ? file % ranks : 0;
  }
  /// Whether the pipes among the files proved so short that they are kept whole. On rank 0.
  bool can_be_reread() const;

  /// In order. Empty files have none.
  std::vector<FilePart> parts(Split split) const;

  const Layout& layout(std::size_t file) const { return *sniffed(file).layout; }
  bool has_rows(std::size_t file) const {
    return sniffed(file).data_end > layout(file).preamble.size();
  }

  /// A file less its footer. Not for streams.
  FileText open(std::size_t file) const { return {files_[file], sniffed(file).data_end}; }

  /// The whole lines of about the first `bytes` of a stream, less its footer.
  MemoryText open_head(std::size_t file, std::size_t bytes) const;

  StreamPtr open_stream(std::size_t file, bool only_peeks = false) const;

 private:
  struct Entry {
    std::mutex mutex;
    std::shared_ptr<const Layout> layout;
    std::uint64_t data_end = 0;  // of a stream, in its head
    std::shared_ptr<Replay> replay;
    std::string beginning;  // of the model
  };

  const Entry& sniffed(std::size_t file) const;
  void sniff_into(Entry& entry, std::size_t file, const Text& text) const;

  std::vector<InputFile> files_;
  ReadOptions options_;
  std::istream* stream_;
  bool is_streamed_;
  std::vector<std::uint64_t> starts_;
  std::size_t model_ = 0;  // the first of the largest files, whose layout others may share
  mutable std::vector<Entry> entries_;
};

}  // namespace quern::detail
