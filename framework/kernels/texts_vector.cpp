// Each 16 bytes of a vector make the cell of one short text.

#include "columns/long_text.h"
#include "columns/storage.h"
#include "kernels/convert.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/texts_vector.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/field_lanes.h"

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {

#ifdef QUERN_HAS_LANES
namespace {

// To every fourth cell.
template <class Tag>
HWY_INLINE void store_cells(Tag tag, hn::Vec<Tag> cells, TextCell* out) {
  if constexpr (constexpr std::size_t count = hn::MaxLanes(Tag()) / 16; count == 1) {
    hn::StoreU(cells, tag, reinterpret_cast<std::uint8_t*>(out));
  } else {
    const hn::Half<Tag> half;
    store_cells(half, hn::LowerHalf(half, cells), out);
    store_cells(half, hn::UpperHalf(half, cells), out + 2 * count);
  }
}

// Of the field at `Place` in each four. Returns the cells.
template <int Place>
HWY_INLINE Halves make_cells(const Fields& fields, std::size_t first, Halves lengths,
                             TextCell* out) {
  constexpr hn::ScalableTag<std::int8_t> i8;
  alignas(16) static constexpr std::array<std::int8_t, 16> places = {12, 12, 12, 12, 0, 1, 2,  3,
                                                                     4,  5,  6,  7,  8, 9, 10, 11};
  alignas(16) static constexpr std::array<std::int8_t, 16> size_byte = {-1};
  const auto length = hn::TableLookupBytes(lengths, hn::Set(i8, 4 * Place));
  const auto text = load_sixteens(bytes, fields.text - 4, fields.begins + first + Place);
  const auto cells =
      hn::IfThenElseZero(hn::LoadDup128(i8, places.data()) < length, hn::BitCast(i8, text)) |
      (length & hn::LoadDup128(i8, size_byte.data()));
  store_cells(bytes, hn::BitCast(bytes, cells), out + first + Place);
  return hn::BitCast(u32, cells);
}

}  // namespace

// For as long as all are short ASCII. Returns how many cells it has made.
std::size_t short_texts(const Fields& all, TextCell* out) {
  static_assert(TextCell::inline_bytes == 12 && sizeof(TextCell) == 16);
  const Fields fields = all;
  std::size_t i = 0;
  for (; i + hn::Lanes(u32) <= fields.count; i += hn::Lanes(u32)) {
    const Halves lengths = hn::LoadU(u32, fields.ends + i) - hn::LoadU(u32, fields.begins + i);
    const Halves cells =
        make_cells<0>(fields, i, lengths, out) | make_cells<1>(fields, i, lengths, out) |
        make_cells<2>(fields, i, lengths, out) | make_cells<3>(fields, i, lengths, out);
    const Halves misfits = (lengths - hn::Set(u32, 1)) | (hn::Set(u32, 12) - lengths);  // negative
    if (!hn::AllTrue(u32, ((cells & hn::Set(u32, 0x8080'8080)) | hn::ShiftRight<31>(misfits)) ==
                              hn::Zero(u32))) {
      break;
    }
  }
  return i;
}

#else

std::size_t short_texts(const Fields& /*fields*/, TextCell* /*out*/) { return 0; }

#endif

}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {
namespace {

constexpr std::uint64_t high_bits = 0x8080'8080'8080'8080;

bool is_long_ascii(std::string_view text) {
  return (or_of_pieces(text.size(), [=](auto load) { return load(text); }) & high_bits) == 0;
}

// Writes the cell of a text that fits one. Returns whether it is ASCII.
bool put_short_text(const char* text, std::uint32_t length, std::uint64_t* words) {
  const WordPair mask = {inline_text_masks[length][0], inline_text_masks[length][1]};
  const WordPair cell = (bits_at<WordPair>(text - sizeof length) & mask) | WordPair{length, 0};
  std::memcpy(words, &cell, sizeof cell);
  return ((cell[0] | cell[1]) & high_bits) == 0;
}

}  // namespace

HWY_EXPORT(short_texts);

void convert_texts(const Fields& fields, Column& out, RowList& declined) {
  const auto [text, begins, ends, count, unused_mark] = fields;
  std::uint64_t* words = Storage::words(out);
  std::string_view last_long;
  const std::size_t made = HWY_DYNAMIC_DISPATCH(short_texts)(fields, Storage::cells(out));
  for (auto i = static_cast<std::uint32_t>(made); i < count; ++i) {
    const std::uint32_t length = ends[i] - begins[i];
    if (length - 1 < TextCell::inline_bytes) [[likely]] {
      if (!put_short_text(text + begins[i], length, words + 2 * std::size_t{i})) [[unlikely]] {
        declined.push_back(+i);  // A copy, so that i can stay in a register.
      }
      continue;
    }
    const std::string_view field(text + begins[i], length);
    if (length == 0 || !same_long_text(field, last_long)) {
      if (length == 0 || !is_long_ascii(field)) {
        Storage::cells(out)[i] = {};
        declined.push_back(+i);
        continue;
      }
      last_long = field;
    }
    // A TextCell's two words: its size and prefix, and then its offset.
    words[2 * std::size_t{i}] = bits_at<std::uint64_t>(field.data()) << 32 | length;
    words[2 * std::size_t{i} + 1] = static_cast<std::uint64_t>(last_long.data() - text);
  }
  if (!last_long.empty()) {
    Storage::adopt_texts(out, {Storage::cells(out), count}, text);
  }
}

}  // namespace quern::detail
#endif
