#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "columns/long_text.h"
#include "quern/detail/storage.h"

namespace quern::detail {

/// Holds each text once, so that equal texts have equal offsets into one heap. Every text
/// that it is given, to find or to insert, must have 8 bytes or more.
class TextDictionary {
 public:
  std::uint64_t insert(std::string_view text);
  std::optional<std::uint64_t> find(std::string_view text) const;

  /// The offset of `text`, if it is the one at `known` or the one inserted after that. This needs
  /// no hash, and finds most texts of a file that has runs of one, or cycles through them.
  std::optional<std::uint64_t> find_near(std::uint64_t known, std::string_view text) const {
    const std::uint64_t next = known + at(known).size() + sizeof(Size);
    if (next < heap_.size() && same_long_text(text, at(next))) {
      return next;
    }
    return same_long_text(text, at(known)) ? std::optional(known) : std::nullopt;
  }

  const Buffer& heap() const { return heap_; }
  std::size_t bytes() const { return heap_.size() + slots_.size() * sizeof(Slot); }

 private:
  using Size = std::uint32_t;  // In the heap, it comes before each text.

  struct Slot {
    std::uint64_t offset = 0;  // 0 if the slot is free
    std::uint32_t hash = 0;
  };

  std::string_view at(std::uint64_t offset) const {
    return {heap_.data() + offset, bits_at<Size>(heap_.data() + offset - sizeof(Size))};
  }

  /// The slot that holds `text`, or the free one where it belongs.
  std::size_t probe(std::string_view text, std::uint32_t hash) const;

  Buffer heap_;
  std::vector<Slot> slots_ = std::vector<Slot>(8);
  std::size_t count_ = 0;
};

std::uint64_t hash_text(std::string_view text);

}  // namespace quern::detail
