#pragma once

// Comma-separated text read the obvious way, from first byte to last, with none of quern's code.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quern::test {

class SequentialParser {
 public:
  using Row = std::vector<std::optional<std::string>>;

  /// Reads `text`, whose first row is the header, up to its first bad row.
  explicit SequentialParser(std::string_view text) : text_(text) {
    std::string_view header;
    while (at_ < text_.size() && !bad_line_) {
      const std::size_t begin = at_;
      const Row row = read_row(begin);
      const std::string_view raw = text_.substr(begin, at_ - begin);
      at_ += text_.substr(at_).starts_with("\r\n") ? 2U : 1U;
      if (bad_line_ || raw == header || raw.find_first_not_of(", ") == std::string_view::npos) {
        continue;
      }
      header = rows_.empty() ? raw : header;
      if (!rows_.empty() && row.size() != rows_[0].size()) {
        fail_at(begin);
      }
      rows_.push_back(row);
    }
  }

  const std::vector<Row>& rows() const { return rows_; }
  std::optional<std::size_t> bad_line() const { return bad_line_; }

  /// As a TextSink writes the rows.
  std::string as_text() const {
    std::string text;
    for (const Row& row : rows_) {
      for (const auto& value : row) {
        text += (value == "" ? "\"\"" : value.value_or("")) + (&value == &row.back() ? "\n" : ",");
      }
    }
    return text;
  }

 private:
  bool is_at(std::string_view set) const {
    return at_ < text_.size() && set.find(text_[at_]) != std::string_view::npos;
  }
  bool is_at_field_end() const { return at_ == text_.size() || is_at(",\r\n"); }

  void skip_spaces() {
    while (is_at(" ")) {
      ++at_;
    }
  }

  void fail_at(std::size_t offset) {
    std::size_t line = 1;
    for (std::size_t i = 0; i < offset; ++i) {
      line += text_[i] == '\n' || (text_[i] == '\r' && text_[i + 1] != '\n') ? 1U : 0U;
    }
    bad_line_ = line;
  }

  Row read_row(std::size_t begin) {
    Row row;
    do {
      at_ += row.empty() ? 0U : 1U;
      skip_spaces();
      row.push_back(is_at("\"") ? read_quoted(begin) : read_plain());
    } while (!bad_line_ && is_at(","));
    return row;
  }

  std::optional<std::string> read_plain() {
    std::string value;
    while (!is_at_field_end()) {
      value += text_[at_++];
    }
    value.erase(value.find_last_not_of(' ') + 1);
    return value.empty() ? std::nullopt : std::optional(value);
  }

  std::optional<std::string> read_quoted(std::size_t row_begin) {
    const std::size_t opening = at_++;
    std::string value;
    for (; at_ < text_.size(); value += text_[at_++]) {
      if (is_at("\"") && (++at_, !is_at("\""))) {
        skip_spaces();
        if (!is_at_field_end()) {
          fail_at(row_begin);
        }
        return value;
      }
    }
    fail_at(opening);
    return std::nullopt;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::vector<Row> rows_;
  std::optional<std::size_t> bad_line_;
};

}  // namespace quern::test
