#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "framing/input.h"

namespace quern::detail {

/// Reads the records of an input in blocks. For many threads.
class RecordBlocks {
 public:
  using OnBlock = std::function<void(const RecordBytes&)>;

  explicit RecordBlocks(const RecordInput& input);

  /// Those that start in a part of a plain file.
  void read(const FilePart& part, const OnBlock& on_block) const;
  /// All of any file, or what is kept of a pipe. Positions count from the file's start.
  void peek(std::size_t file, const OnBlock& on_block) const;

 private:
  struct KnownHead {
    std::mutex mutex;
    std::optional<FileHead> head;
  };

  std::uint64_t longest() const { return std::max(record_bytes_, input_.options().max_row_size); }
  const FileHead& head_of(std::size_t file) const;
  std::uint64_t next_record(const Text& text, const FileHead& head, std::uint64_t offset,
                            std::uint64_t limit) const;
  void read_blocks(const Text& text, const FilePart& part, const OnBlock& on_block) const;

  const RecordInput& input_;
  const InputFiles& files_;
  std::uint64_t record_bytes_;
  mutable std::vector<KnownHead> heads_;
};

}  // namespace quern::detail
