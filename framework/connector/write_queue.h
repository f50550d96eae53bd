#pragma once

#include <exception>
#include <functional>
#include <map>
#include <mutex>

#include "columns/wire.h"
#include "connector/write_turn.h"

namespace quern::detail {

/// Bytes that have their place in an output, until a thread has time to write them. It takes the
/// earliest first. For many threads, of which one writes at a time while the others go on.
class WriteQueue {
 public:
  using Write = std::function<void(std::uint64_t offset, std::string_view bytes)>;

  WriteQueue(Write write, WriteTurn turn) : write_(std::move(write)), turn_(std::move(turn)) {}

  /// Without the first `skipped` of them.
  void add(std::uint64_t offset, Bytes bytes, std::size_t skipped = 0);

  /// Writes until at most `wanted` bytes are left. Out of turn, it stops at `most`.
  void shorten(std::uint64_t wanted, std::uint64_t most) noexcept;
  /// For a moment, and only in its turn. Returns whether it did.
  bool write_a_little() noexcept;

  /// Throws what a write has thrown. None follows that one.
  void rethrow_failure() const;

 private:
  struct Entry {
    Bytes bytes;
    std::size_t done;
  };

  bool write_first(std::unique_lock<std::mutex>& lock, std::size_t most_bytes, bool must);

  Write write_;
  WriteTurn turn_;
  mutable std::mutex mutex_;
  std::map<std::uint64_t, Entry> entries_;  // by the offset of what is not done
  std::uint64_t bytes_ = 0;
  // Of the latest call, which the writing thread takes over.
  std::uint64_t wanted_ = 0;
  std::uint64_t most_ = 0;
  bool is_writing_ = false;
  std::exception_ptr failure_;
};

}  // namespace quern::detail
