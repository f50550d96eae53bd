#include "columns/dictionary.h"

#include <xxhash.h>

#include <utility>

namespace quern::detail {

std::uint64_t hash_text(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

std::size_t TextDictionary::probe(std::string_view text, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t index = hash & mask;; index = (index + 1) & mask) {
    const Slot& slot = slots_[index];
    if (slot.size == 0 ||
        (slot.hash == hash && std::string_view(heap_.data() + slot.offset, slot.size) == text)) {
      return index;
    }
  }
}

std::optional<std::uint64_t> TextDictionary::find(std::string_view text) const {
  const Slot& slot = slots_[probe(text, static_cast<std::uint32_t>(hash_text(text)))];
  return slot.size == 0 ? std::nullopt : std::optional(slot.offset);
}

std::uint64_t TextDictionary::insert(std::string_view text) {
  if (2 * count_ >= slots_.size()) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.size != 0) {
        slots_[probe({heap_.data() + slot.offset, slot.size}, slot.hash)] = slot;
      }
    }
  }
  const auto hash = static_cast<std::uint32_t>(hash_text(text));
  Slot& slot = slots_[probe(text, hash)];
  if (slot.size == 0) {
    slot = {heap_.size(), static_cast<std::uint32_t>(text.size()), hash};
    heap_.append(text.data(), text.size());
    ++count_;
  }
  return slot.offset;
}

}  // namespace quern::detail
