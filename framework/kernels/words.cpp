// No branch depends on a short word's length, which could not be predicted. The loops are plain,
// and the compiler makes code of them for each instruction set.

#include "quern/words.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "columns/long_text.h"
#include "columns/storage.h"
#include "quern/error.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/words.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr std::size_t mask_bytes = 64;

// A bit for each of 64 bytes that is a gap.
std::uint64_t gaps_in(const char* bytes, std::string_view gaps) {
  const hn::CappedTag<std::uint8_t, mask_bytes> tag;
  std::uint64_t mask = 0;
  for (std::size_t i = 0; i < mask_bytes; i += hn::Lanes(tag)) {
    const auto some = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(bytes + i));
    auto is_gap = hn::FirstN(tag, 0);
    for (const char gap : gaps) {
      is_gap = hn::Or(is_gap, hn::Eq(some, hn::Set(tag, static_cast<std::uint8_t>(gap))));
    }
    std::uint64_t bits = 0;
    hn::StoreMaskBits(tag, is_gap, reinterpret_cast<std::uint8_t*>(&bits));
    mask |= bits << i;
  }
  return mask;
}

// Writes the places of the bits, plus `base`, and up to 15 more numbers after them.
std::uint32_t* list_bits(std::uint64_t bits, std::uint32_t base, std::uint32_t* out) {
  constexpr std::uint64_t last_bit = std::uint64_t{1} << 63;  // or the compiler branches on 0
  std::uint32_t* const end = out + hwy::PopCount(bits);
  for (; out < end; out += 16) {
    for (std::size_t i = 0; i < 16; ++i, bits &= bits - 1) {
      out[i] = base + static_cast<std::uint32_t>(std::countr_zero(bits | last_bit));
    }
  }
  return end;
}

// `text` has gaps in its first 4 bytes and its last 64, and whole masks of bytes.
Column cut_words(std::string_view text, std::string_view gaps) {
  constexpr std::size_t stretch = 32;  // of masks
  std::vector<std::uint64_t> ends(text.size() / mask_bytes);
  std::vector<std::uint64_t> starts(ends.size());
  std::size_t count = 0;
  for (std::uint64_t i = 0, before = 0; i < ends.size(); before = ends[i++] >> 63) {
    ends[i] = gaps_in(&text[i * mask_bytes], gaps);
    starts[i] = ~ends[i] & (ends[i] << 1 | before);
    count += hwy::PopCount(starts[i]);
  }
  Column words = Storage::uninitialized(Type::Text, count);
  std::uint64_t* cell = Storage::words(words);
  std::array<std::uint32_t, stretch * mask_bytes / 2 + 16> places;
  for (std::size_t first = 0; first < starts.size(); first += stretch) {
    std::uint32_t* last = places.data();
    for (std::uint32_t i = 0; i < std::min(stretch, starts.size() - first); ++i) {
      last = list_bits(starts[first + i], i * std::uint32_t{mask_bytes}, last);
    }
    const char* const end_bits = reinterpret_cast<const char*>(&ends[first]);
    const char* const bytes = &text[first * mask_bytes];
    for (const std::uint32_t place : std::span(places.data(), last)) {
      const auto size = static_cast<std::size_t>(
          std::countr_zero(bits_at<std::uint32_t>(end_bits + place / 8) >> place % 8));
      if (size <= TextCell::inline_bytes) [[likely]] {
        const char* const from = bytes + place - sizeof(TextCell::size);
        cell[0] = (bits_at<std::uint64_t>(from) & inline_text_masks[size][0]) | size;
        cell[1] = bits_at<std::uint64_t>(from + 8) & inline_text_masks[size][1];
      } else {
        const std::string_view rest = text.substr(first * mask_bytes + place);
        const TextCell made = Storage::make_cell(words, rest.substr(0, rest.find_first_of(gaps)));
        std::memcpy(cell, &made, sizeof made);
      }
      cell += 2;
    }
  }
  return words;
}

}  // namespace
}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern {
namespace detail {
namespace {

HWY_EXPORT(cut_words);

Column words_in(std::string_view text, std::string_view gaps) {
  return HWY_DYNAMIC_DISPATCH(cut_words)(text, gaps);
}

}  // namespace
}  // namespace detail

Column split_words(const Column& texts, std::string_view gaps) {
  constexpr std::size_t margin = 64;
  if (gaps.empty()) {
    throw Error::usage("words need at least one gap");
  }
  std::size_t size = margin;
  for (std::size_t row = 0; row < texts.size(); ++row) {
    size += texts.text(row).size() + 1;
  }
  std::string all((size / margin + 2) * margin, gaps[0]);
  for (std::size_t row = 0, at = margin; row < texts.size(); ++row) {
    at += texts.text(row).copy(&all[at], std::string_view::npos) + 1;
  }
  return detail::words_in(all, gaps);
}

}  // namespace quern
#endif
