#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "common/format.h"
#include "files/input_files.h"
#include "files/text.h"
#include "formats/csv/layout.h"

namespace quern::detail {

/// Delimited files. A file's layout is found when it is first needed, by the ranks that read it.
/// For many threads.
class FileSet : public InputFiles {
 public:
  /// `stream`, if given, stands for the one file.
  FileSet(std::vector<InputFile> listed, ReadOptions options, std::istream* stream = nullptr,
          std::optional<Envelope> envelope = {});

  const ReadOptions& options() const { return options_; }

  /// Whether the files are read as streams.
  bool is_streamed() const { return is_streamed_; }

  const Layout& layout(std::size_t file) const { return *sniffed(file).layout; }
  bool has_rows(std::size_t file) const {
    return sniffed(file).data_end > layout(file).preamble.size();
  }

  /// A file less its footer. Not for streams.
  FileText open(std::size_t file) const { return {files()[file], sniffed(file).data_end}; }

  struct Head {
    MemoryText text;
    bool is_whole;  ///< whether the stream has no more
  };

  /// The whole lines of about the first `bytes` of a stream, less its footer.
  Head open_head(std::size_t file, std::size_t bytes) const;

  StreamPtr open_stream(std::size_t file, bool only_peeks = false) const;

 private:
  struct Entry {
    std::mutex mutex;
    std::shared_ptr<const Layout> layout;
    std::uint64_t data_end = 0;  // of a stream, in its head

    std::string beginning;  // of the model
  };

  const Entry& sniffed(std::size_t file) const;
  void sniff_into(Entry& entry, std::size_t file, const Text& text) const;

  ReadOptions options_;
  std::optional<Envelope> envelope_;
  bool is_streamed_;

  std::size_t model_ = 0;  // the first of the largest files, whose layout others may share
  mutable std::vector<Entry> entries_;
};

}  // namespace quern::detail
