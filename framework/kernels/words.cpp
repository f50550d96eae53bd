// No branch depends on a word's length, which could not be predicted.

#include "quern/words.h"

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "columns/storage.h"
#include "quern/error.h"

namespace quern {
namespace detail {
namespace {

constexpr std::size_t mask_bytes = 64;

// A bit for each of 64 bytes that is no gap. The compiler makes vector code of the compares.
std::uint64_t letters_in(const char* bytes, std::string_view gaps) {
  std::array<std::uint8_t, mask_bytes> is_gap{};
  for (const char gap : gaps) {
    for (std::size_t i = 0; i < mask_bytes; ++i) {
      is_gap[i] |= bytes[i] == gap ? 1 : 0;
    }
  }
  std::uint64_t mask = 0;
  for (std::size_t i = 0; const auto eight : std::bit_cast<std::array<std::uint64_t, 8>>(is_gap)) {
    mask |= eight * 0x0102'0408'1020'4080 >> 56 << 8 * i++;
  }
  return ~mask;
}

// Where words begin and end, in turn.
std::vector<std::size_t> find_edges(std::string_view text, std::string_view gaps) {
  std::vector<std::size_t> edges;
  std::uint64_t carry = 0;
  for (std::size_t start = 0; start < text.size(); start += mask_bytes) {
    const std::uint64_t letters = letters_in(&text[start], gaps);
    for (std::uint64_t changes = letters ^ (letters << 1 | carry); changes != 0;
         changes &= changes - 1) {
      edges.push_back(start + static_cast<std::size_t>(std::countr_zero(changes)));
    }
    carry = letters >> 63;
  }
  return edges;
}

// By a short text's size: ones over its bytes in a cell.
constexpr auto cell_masks = [] {
  std::array<std::array<std::uint64_t, 2>, TextCell::inline_bytes + 1> masks{};
  for (std::size_t size = 1; size < masks.size(); ++size) {
    masks[size] = masks[size - 1];
    masks[size][(size + 3) / 8] |= std::uint64_t{0xFF} << (size + 3) % 8 * 8;
  }
  return masks;
}();

}  // namespace
}  // namespace detail

Column split_words(const Column& texts, std::string_view gaps) {
  using namespace detail;
  if (gaps.empty()) {
    throw Error::usage("words need at least one gap");
  }
  std::string all(sizeof(TextCell::size), gaps[0]);
  for (std::size_t row = 0; row < texts.size(); ++row) {
    (all += texts.text(row)) += gaps[0];
  }
  all.resize((all.size() / mask_bytes + 2) * mask_bytes, gaps[0]);
  const std::vector<std::size_t> edges = find_edges(all, gaps);
  Column words = Storage::uninitialized(Type::Text, edges.size() / 2);
  std::uint64_t* cells = Storage::words(words);
  for (std::size_t i = 0; i < edges.size(); i += 2) {
    const std::size_t size = edges[i + 1] - edges[i];
    std::array<std::uint64_t, 2> cell{};
    if (size <= TextCell::inline_bytes) {
      std::memcpy(cell.data(), &all[edges[i] - sizeof(TextCell::size)], sizeof cell);
      cell = {(cell[0] & cell_masks[size][0]) | size, cell[1] & cell_masks[size][1]};
    } else {
      cell = std::bit_cast<decltype(cell)>(Storage::make_cell(words, {&all[edges[i]], size}));
    }
    std::ranges::copy(cell, cells + i);
  }
  return words;
}

}  // namespace quern
