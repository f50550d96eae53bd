#include "columns/dictionary.h"

#include <xxhash.h>

#include <utility>

namespace quern::detail {

std::uint64_t hash_text(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

std::size_t TextDictionary::probe(std::string_view text, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t index = hash & mask;; index = (index + 1) & mask) {
    const Slot& slot = slots_[index];
    if (slot.offset == 0 || (slot.hash == hash && same_long_text(text, at(slot.offset)))) {
      return index;
    }
  }
}

std::optional<std::uint64_t> TextDictionary::find(std::string_view text) const {
  const Slot& slot = slots_[probe(text, static_cast<std::uint32_t>(hash_text(text)))];
  return slot.offset == 0 ? std::nullopt : std::optional(slot.offset);
}

std::uint64_t TextDictionary::insert(std::string_view text) {
  if (2 * count_ >= slots_.size()) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.offset != 0) {
        std::size_t index = slot.hash & (slots_.size() - 1);
        while (slots_[index].offset != 0) {
          index = (index + 1) & (slots_.size() - 1);
        }
        slots_[index] = slot;
      }
    }
  }
  const auto hash = static_cast<std::uint32_t>(hash_text(text));
  Slot& slot = slots_[probe(text, hash)];
  if (slot.offset == 0) {
    const auto size = static_cast<Size>(text.size());
    heap_.append(&size, sizeof size);
    slot = {heap_.size(), hash};
    heap_.append(text.data(), text.size());
    ++count_;
  }
  return slot.offset;
}

}  // namespace quern::detail
