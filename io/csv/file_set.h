#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "csv/layout.h"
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
  FileSet(std::vector<InputFile> files, ReadOptions options);

  const std::vector<InputFile>& files() const { return files_; }
  const ReadOptions& options() const { return options_; }
  std::uint64_t size() const { return starts_.back(); }
  std::uint64_t start_of(std::size_t file) const { return starts_[file]; }

  /// In order. Empty files have none.
  std::vector<FilePart> parts(Split split) const;

  /// `text` is that file's.
  const Layout& layout(std::size_t file, const Text& text) const;

 private:
  struct Entry {
    std::mutex mutex;
    std::shared_ptr<const Layout> layout;
  };

  std::shared_ptr<const Layout> find_layout(std::size_t file, const Text& text) const;

  std::vector<InputFile> files_;
  ReadOptions options_;
  std::vector<std::uint64_t> starts_;
  std::size_t model_ = 0;  // the first of the largest files, whose layout others may share
  mutable std::vector<Entry> entries_;
};

/// For each of `wanted`, the index of the same name among `names`: exactly, else ignoring case.
/// Equal names pair up in order.
std::vector<std::optional<std::uint32_t>> match_names(const std::vector<std::string>& wanted,
                                                      const std::vector<std::string>& names);

}  // namespace quern::detail
