#pragma once

// Finds the text of a format file's items in lines of data and in the header.

#include "formats/records/format_file.h"
#include "framing/format.h"
#include "kernels/convert.h"

namespace quern::detail {

class ItemFields {
 public:
  struct BadLine {
    std::size_t next_row;  ///< the good one that follows it
    std::string_view text;
    Fault fault;
  };

  /// `bytes` are whole lines.
  ItemFields(const FormatFile& file, std::string_view bytes, const ReadOptions& options);

  std::size_t rows() const { return lines_.size(); }
  std::string_view line(std::size_t row) const { return lines_[row]; }
  /// Those that have too few or too many fields.
  const std::vector<BadLine>& bad_lines() const { return bad_lines_; }

  /// Of a D item. Numbers have lost their blanks.
  Fields of(std::size_t item) const {
    return {text_, spans_[item].begins.data(), spans_[item].ends.data(), rows()};
  }

 private:
  struct Spans {
    RowList begins;
    RowList ends;
  };

  void add_line(std::string_view line);
  std::optional<Fault> split(std::string_view line);
  void store(std::size_t item, std::string_view field);

  const std::vector<FormatItem>& items_;
  const char* text_;
  bool is_greedy_;
  std::vector<std::size_t> field_items_;
  std::vector<Spans> spans_;  // by item
  std::vector<std::string_view> lines_;
  std::vector<BadLine> bad_lines_;
};

struct HeaderValue {
  std::string_view text;
  std::uint64_t line;
};

/// Of an H item. Nothing if the header lacks its keyword or ends before its place.
std::optional<HeaderValue> find_header_value(const FormatItem& item,
                                             const std::vector<std::string>& lines);

}  // namespace quern::detail
