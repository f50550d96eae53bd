#pragma once

#include <string>

#include "formats/csv/file_set.h"

namespace quern::detail {

/// A stream as a Text, for one thread. It is read as far as is asked, and from its start again for
/// bytes that lie far back.
class StreamText final : public Text {
 public:
  StreamText(const FileSet& files, std::size_t file, std::uint64_t size)
      : files_(files), file_(file), size_(size) {}

  /// The size of a stream, up to a fault in it if it has one.
  static std::uint64_t measure(const FileSet& files, std::size_t file);

  std::uint64_t size() const override { return size_; }
  void read(std::uint64_t offset, char* out, std::size_t count) const override;

 private:
  const FileSet& files_;
  std::size_t file_;
  std::uint64_t size_;
  mutable StreamPtr stream_;
  mutable std::string window_;
  mutable std::uint64_t window_begin_ = 0;
};

}  // namespace quern::detail
