#include "formats/csv/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "columns/long_text.h"
#include "columns/names.h"
#include "connector/splits.h"

namespace quern::detail {
namespace {

// With its index and its columns, a block stays in the L2 cache.
constexpr std::size_t block_bytes = 128 << 10;

class RowReader {
 public:
  RowReader(const Layout& layout, IndexedBlock& block, RowHandler& handler)
      : layout_(layout), dialect_(layout.dialect), block_(block), handler_(handler) {
    for (const char byte : {dialect_.delimiter, ' ', '\n', '\r', byte_order_mark[0],
                            null_row_mark[0], dialect_.comment.value_or(' ')}) {
      may_start_filler_[static_cast<unsigned char>(byte)] = true;
    }
    const std::size_t known = std::min(layout.header.size(), sizeof header_start_);
    std::memcpy(&header_start_, layout.header.data(), known);
    std::memset(&header_mask_, 0xFF, known);
    header_start_ |= known == 0 ? 1U : 0U;  // which no masked word equals
  }

  /// Hands over the block's whole rows that start before `end`. Returns the field after them.
  std::uint32_t read(std::uint64_t end) {
    const std::uint32_t next = are_all_plain() ? take_plain(end) : take_one_by_one(end);
    flush();
    return next;
  }

 private:
  // Whether every row has the right number of fields, and starts as no filler does.
  bool are_all_plain() const {
    const Index& index = block_.index();
    const std::size_t width = layout_.fields;
    if (!index.spoiled.empty() || index.rows * width > index.fields) {
      return false;
    }
    const char* text = block_.text();
    const std::uint32_t* ends = index.bounds() + width;
    // A row's last byte, and the first of the next.
    const auto border = [&](std::size_t row) {
      return bits_at<std::uint64_t>(text + ends[row * width]);
    };
    if (index.rows == 0 || may_be_filler(bits_at<std::uint32_t>(text))) {
      return index.rows == 0;
    }
    const char delimiter = dialect_.delimiter;
#pragma GCC unroll 4
    for (std::size_t row = 0; row + 1 < index.rows; ++row) {
      const std::uint64_t bytes = border(row);
      if (static_cast<char>(bytes) == delimiter ||
          may_be_filler(static_cast<std::uint32_t>(bytes >> 8))) [[unlikely]] {
        return false;
      }
    }
    for (std::size_t row = 0; layout_.ends_with_separator && row < index.rows; ++row) {
      if (const char last = text[(ends - 1)[row * width] + 1]; last != '\n' && last != '\r') {
        return false;
      }
    }
    return static_cast<char>(border(index.rows - 1)) != delimiter;
  }

  bool may_be_filler(std::uint32_t start) const {
    return may_start_filler_[start & 0xFF] || (start & header_mask_) == header_start_;
  }

  std::uint32_t take_plain(std::uint64_t end) {
    const auto width = static_cast<std::uint32_t>(layout_.fields);
    std::size_t rows = block_.index().rows;
    while (rows > 0 && block_.position_of((rows - 1) * width) >= end) {
      --rows;
    }
    while (even_firsts_.size() < rows) {
      even_firsts_.push_back(static_cast<std::uint32_t>(even_firsts_.size()) * width);
    }
    if (rows != 0) {
      handler_.on_rows(block_, RowSpan(even_firsts_).first(rows));
    }
    return static_cast<std::uint32_t>(rows) * width;
  }

  std::uint32_t take_one_by_one(std::uint64_t end) {
    Line line = block_.line_at(0);
    for (; line.fields != 0 && block_.position_of(line.first) < end;
         line = block_.line_at(line.first + line.fields)) {
      if (is_filler(line)) {
        continue;
      }
      if (const auto fault = fault_of(line)) {
        flush();
        handler_.on_bad_row(block_.position_of(line.first), *fault, block_.raw(line));
      } else {
        firsts_.push_back(line.first);
      }
    }
    return line.first;
  }

  bool is_filler(Line line) {
    std::string_view row = block_.raw(line);
    if (row.empty()) {
      return !dialect_.empty_line_is_row;
    }
    if (block_.is_comment(line)) {
      return true;
    }
    if (!dialect_.skips_filler) {
      return false;
    }
    block_.has_marked_rows |= row.starts_with(null_row_mark);
    row.remove_prefix(row.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    if (!row.empty() && row == layout_.header) {
      flush();
      handler_.on_repeated_header();
      return true;
    }
    return block_.is_bare(line);
  }

  std::optional<Fault> fault_of(Line line) const {
    if (block_.is_spoiled(line)) {
      return Fault{0, "text follows a closing quote",
                   "a quote inside a quoted field must be doubled; an earlier one may be unclosed"};
    }
    if (line.fields != layout_.fields) {
      return Fault{
          0,
          fmt::format("the row has {} field{}, not {}: {}", line.fields,
                      line.fields == 1 ? "" : "s", layout_.fields, in_quotes(block_.raw(line))),
          line.fields < layout_.fields ? "if it is a footer, add " + setting("skip_footer", "N")
          : layout_.fields == 1
              ? "if there is one column, name a " + setting("delimiter") +
                    " that the file lacks; if the first line is a title, add " +
                    setting("skip", "1")
              : "name every column with " + setting("names", "A,B,...") + ", and add " +
                    switch_setting("header", true) + " if the file has one"};
    }
    if (layout_.ends_with_separator && !trim_spaces(block_.raw(line, line.fields - 1)).empty()) {
      return Fault{0, fmt::format("the row has a field past its {} columns: {}", layout_.fields - 1,
                                  in_quotes(block_.raw(line)))};
    }
    return std::nullopt;
  }

  void flush() {
    if (!firsts_.empty()) {
      handler_.on_rows(block_, firsts_);
      firsts_.clear();
    }
  }

  const Layout& layout_;
  const Dialect& dialect_;
  IndexedBlock& block_;
  RowHandler& handler_;
  RowList firsts_;
  RowList even_firsts_;  // those of any block whose rows are all plain
  std::array<bool, 256> may_start_filler_{};
  std::uint32_t header_start_ = 0;
  std::uint32_t header_mask_ = 0;
};

}  // namespace

Fault unclosed_quote() { return {0, "a quote opens here and is never closed"}; }

Fault row_too_long(std::uint64_t max_row_size, bool is_in_quotes) {
  return {0, fmt::format("the row is longer than the limit of {} bytes", max_row_size),
          is_in_quotes ? "a quote opens here, and may never be closed"
                       : setting("max_row_size") + " raises it"};
}

std::uint64_t read_rows(const Text& text, const Layout& layout, std::uint64_t begin,
                        std::uint64_t end, std::uint64_t start, RowHandler& handler) {
  const std::uint64_t limit = text.size();
  constexpr std::size_t usual_overhang = 512;
  thread_local IndexedBlock block;
  RowReader reader(layout, block, handler);
  std::uint64_t least = 0;
  while (begin < std::min(end, limit)) {
    const std::uint64_t wanted =
        std::max(least, std::min<std::uint64_t>(block_bytes, end - begin + usual_overhang));
    const std::size_t count = std::min({wanted, limit - begin, layout.max_row_size + 2});
    const bool is_last = begin + count == limit;
    block.load(text, begin, count, is_last, layout.dialect);
    const Index& index = block.index();
    if (index.rows != 0) {
      begin = block.position_of(reader.read(end));
      least = 0;
    } else if (is_last) {
      const Fault fault = index.ends_in_quotes ? unclosed_quote()
                                               : Fault{0, "the file ends with an escape character"};
      throw InputError(start + block.position_of(index.fields), fault);
    } else if (count > layout.max_row_size + 1) {
      throw InputError(start + (index.ends_in_quotes ? block.position_of(index.fields) : begin),
                       row_too_long(layout.max_row_size, index.ends_in_quotes));
    } else {
      least = 4 * count;
    }
  }
  return std::min(begin, limit);
}

}  // namespace quern::detail
