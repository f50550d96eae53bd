#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "quern/detail/storage.h"

namespace quern::detail {

/// Holds each text once, so that equal texts have equal offsets into one heap.
class TextDictionary {
 public:
  /// `text` is not empty.
  std::uint64_t insert(std::string_view text);
  std::optional<std::uint64_t> find(std::string_view text) const;

  const Buffer& heap() const { return heap_; }
  std::size_t bytes() const { return heap_.size() + slots_.size() * sizeof(Slot); }

 private:
  struct Slot {
    std::uint64_t offset = 0;
    std::uint32_t size = 0;  // 0 if the slot is free
    std::uint32_t hash = 0;
  };

  /// The slot that holds `text`, or the free one where it belongs.
  std::size_t probe(std::string_view text, std::uint32_t hash) const;

  Buffer heap_;
  std::vector<Slot> slots_ = std::vector<Slot>(8);
  std::size_t count_ = 0;
};

std::uint64_t hash_text(std::string_view text);

}  // namespace quern::detail
