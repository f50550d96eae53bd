#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "files/text.h"
#include "formats/csv/index.h"

namespace quern::detail {

/// A row of an IndexedBlock, as a range of its index's fields.
struct Line {
  std::uint32_t first;
  std::uint32_t fields;
};

/// Some text from the start of a row, and its index. It reuses its memory.
class IndexedBlock {
 public:
  /// Reads and indexes `count` bytes from `offset`. If `is_last`, its last row needs no line end.
  void load(const Text& text, std::uint64_t offset, std::size_t count, bool is_last,
            const Dialect& dialect);

  /// Padded on both sides, for the kernels.
  const char* text() const { return bytes_.data() + index_padding; }
  const Index& index() const { return index_; }

  /// Where a field begins, in the block and in the whole text.
  std::uint32_t begin_of(std::size_t field) const { return index_.bounds()[field] + 1; }
  std::uint64_t position_of(std::size_t field) const { return offset_ + begin_of(field); }

  /// The row that begins with this field; of no fields if it does not end in the block.
  Line line_at(std::uint32_t first) const;

  /// The bytes of a row or of one of its fields, less the line end.
  std::string_view raw(Line line) const;
  std::string_view raw(Line line, std::uint32_t field) const {
    return raw(Line{line.first + field, 1});
  }

  /// A row's decoded fields.
  std::vector<std::string> values(Line line) const;

  /// Whether a row is a comment, or has nothing but separators and spaces.
  bool is_comment(Line line) const { return text()[begin_of(line.first)] == dialect_.comment; }
  bool is_bare(Line line) const;
  /// Whether the row that begins with this field is `null_row_mark` and bare separators.
  bool is_null_row(std::uint32_t first) const;
  /// Whether text follows a closing quote in it.
  bool is_spoiled(Line line) const;

  /// Whoever sorts out its rows sets this if one may begin with `null_row_mark`.
  bool has_marked_rows = false;

 private:
  Buffer bytes_;
  Index index_;
  Dialect dialect_;
  std::uint64_t offset_ = 0;
};

}  // namespace quern::detail
