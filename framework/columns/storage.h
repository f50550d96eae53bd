#pragma once

#include <cstdint>

#include "quern/column.h"

namespace quern::detail {

inline bool holds_ints(Type type) { return type != Type::Float64 && type != Type::Text; }
inline bool is_number(Type type) { return type == Type::Int64 || type == Type::Float64; }
inline bool is_temporal(Type type) { return type >= Type::Date; }
inline bool has_day(Type type) { return is_temporal(type) && type != Type::Time; }
inline std::size_t words_per_row(Type type) { return type == Type::Text ? 2 : 1; }

/// By the size of an inline text: the bits that it has in the two words of its cell.
constexpr auto inline_text_masks = [] {
  std::array<std::array<std::uint64_t, 2>, TextCell::inline_bytes + 1> masks{};
  for (std::size_t size = 0; size < masks.size(); ++size) {
    for (std::size_t byte = sizeof(TextCell::size); byte < sizeof(TextCell::size) + size; ++byte) {
      masks[size][byte / 8] |= std::uint64_t{0xFF} << byte % 8 * 8;
    }
  }
  return masks;
}();

/// The engine's unchecked access to a column's arrays. Whoever writes keeps null rows zero.
struct Storage {
  /// A column whose values the caller must all write.
  static Column uninitialized(Type type, std::size_t rows) {
    Column column(type);
    column.values_.resize(rows * words_per_row(type) * sizeof(std::uint64_t));
    column.size_ = rows;
    return column;
  }

  static void reserve(Column& column, std::size_t rows) {
    column.values_.reserve(rows * words_per_row(column.type_) * sizeof(std::uint64_t));
  }

  /// The same bits as another type of the same width.
  static Column retyped(Column column, Type type) {
    column.type_ = type;
    return column;
  }

  /// Drops the rows and keeps their memory.
  static void clear(Column& column) {
    column.values_.resize(0);
    column.heap_.resize(0);
    column.nulls_.resize(0);
    column.size_ = 0;
  }

  /// The values as bits, `words_per_row` each. The library is built without strict aliasing.
  static const std::uint64_t* words(const Column& c) { return c.values_.as<std::uint64_t>(); }
  static std::uint64_t* words(Column& c) { return c.values_.as<std::uint64_t>(); }
  static const TextCell* cells(const Column& c) { return c.values_.as<TextCell>(); }
  static TextCell* cells(Column& c) { return c.values_.as<TextCell>(); }
  static const Buffer& heap(const Column& c) { return c.heap_; }
  static Buffer& heap(Column& c) { return c.heap_; }

  /// 1 for each null row, else 0. Only if `may_have_nulls`.
  static const std::uint8_t* nulls(const Column& c) { return c.nulls_.as<std::uint8_t>(); }
  /// The same to write to; makes the array if there is none.
  static std::uint8_t* make_nulls(Column& c) {
    c.nulls_.append_zeros(c.size_ - c.nulls_.size());
    return c.nulls_.as<std::uint8_t>();
  }

  /// Of a column that has none.
  static void forget_nulls(Column& c) { c.nulls_.resize(0); }

  /// A cell for `text`, which goes into the column's heap if it is long.
  static TextCell make_cell(Column& column, std::string_view text);

  /// Copies the long texts of `cells`, which are the column's own but point into `heap`, into the
  /// column's heap. A run of one text is copied once.
  static void adopt_texts(Column& column, std::span<TextCell> cells, const char* heap);

  /// Sets `row` of `to` to `from_row` of another column of the same type.
  static void copy_row(Column& to, std::size_t row, const Column& from, std::size_t from_row);
};

/// Calls `on_row` for each null row, and passes quickly over the others.
template <class OnRow>
void for_each_null(const Column& column, OnRow on_row) {
  const std::uint8_t* const nulls = Storage::nulls(column);
  const std::size_t rows = column.may_have_nulls() ? column.size() : 0;
  for (std::size_t row = 0; row < rows; ++row) {
    if (nulls[row] == 0) {
      const void* next = std::memchr(nulls + row, 1, rows - row);
      if (next == nullptr) {
        return;
      }
      row = static_cast<std::size_t>(static_cast<const std::uint8_t*>(next) - nulls);
    }
    on_row(row);
  }
}

}  // namespace quern::detail
