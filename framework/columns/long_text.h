#pragma once

// Texts of 8 bytes or more, 16 at a time. Names and codes are so short that a call to memcmp would
// cost more than the comparison.

#include <cstdint>
#include <cstring>
#include <string_view>

namespace quern::detail {

using WordPair [[gnu::vector_size(16)]] = std::uint64_t;

template <class Bits>
Bits bits_at(const char* bytes) {
  Bits bits{};
  std::memcpy(&bits, bytes, sizeof bits);
  return bits;
}

/// The bitwise OR of `bits(load)` over pieces that cover a text of `size` bytes, and may overlap.
/// `load(text)` gives the piece of such a text.
template <class BitsOf>
[[gnu::always_inline]] inline std::uint64_t or_of_pieces(std::size_t size, BitsOf bits) {
  const auto piece = [&](std::size_t offset) {
    return bits([=](std::string_view text) { return bits_at<WordPair>(&text[offset]); });
  };
  const auto both_ends = [size](std::string_view text) {
    return WordPair{bits_at<std::uint64_t>(text.data()), bits_at<std::uint64_t>(&text[size - 8])};
  };
  WordPair all = size < 16 ? bits(both_ends) : piece(size - 16);
  for (std::size_t offset = 0; offset + 16 < size; offset += 16) {
    all |= piece(offset);
  }
  return all[0] | all[1];
}

/// `a` has 8 bytes or more; `b` may have any number.
inline bool same_long_text(std::string_view a, std::string_view b) {
  return a.size() == b.size() &&
         bits_at<std::uint64_t>(a.data()) == bits_at<std::uint64_t>(b.data()) &&
         or_of_pieces(a.size(), [=](auto load) { return load(a) ^ load(b); }) == 0;
}

}  // namespace quern::detail
