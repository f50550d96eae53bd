#include "formats/records/item_fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "columns/utf8.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

std::string_view without_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_blank(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

// Takes up to `count` characters from the front of `text`.
std::string_view take_characters(std::string_view& text, std::uint64_t count) {
  std::size_t bytes = 0;
  for (; count != 0 && bytes < text.size(); --count) {
    bytes +=
        (text[bytes] & 0x80) == 0 ? 1 : std::max<std::size_t>(utf8_length(text.substr(bytes)), 1);
  }
  const std::string_view taken = text.substr(0, bytes);
  text.remove_prefix(bytes);
  return taken;
}

// Fields and separators are short, so plain loops beat the library's calls.
bool starts_with(std::string_view text, std::string_view separator) {
  return !text.empty() && text[0] == separator[0] &&
         (separator.size() == 1 || text.starts_with(separator));
}

void skip_all(std::string_view& text, std::string_view separator) {
  while (starts_with(text, separator)) {
    text.remove_prefix(separator.size());
  }
}

std::string_view take_up_to(std::string_view& text, std::string_view separator) {
  const char* begin = text.data();
  while (!text.empty() && !starts_with(text, separator)) {
    text.remove_prefix(1);
  }
  return {begin, text.data()};
}

bool is_letter_or_digit(char c) { return (c & 0x80) == 0 && std::isalnum(c) != 0; }

}  // namespace

ItemFields::ItemFields(const FormatFile& file, std::string_view bytes, const ReadOptions& options)
    : items_(file.items), text_(bytes.data()), is_greedy_(options.greedy), spans_(items_.size()) {
  for (std::size_t item = 0; item < items_.size(); ++item) {
    if (items_[item].kind == FormatItem::Kind::Data) {
      field_items_.push_back(item);
    }
  }
  const char comment = options.comment.value_or('#');
  std::size_t feed = bytes.find('\n');
  std::size_t carriage_return = bytes.find('\r');
  for (std::size_t begin = 0; begin < bytes.size();) {
    feed = feed < begin ? bytes.find('\n', begin) : feed;
    carriage_return = carriage_return < begin ? bytes.find('\r', begin) : carriage_return;
    const std::string_view line = bytes.substr(begin, std::min(feed, carriage_return) - begin);
    if (const std::string_view content = without_blanks(line);
        !content.empty() && (content[0] != comment || comment == '\0')) {
      add_line(line);
    }
    begin += line.size() + 1;
  }
}

void ItemFields::add_line(std::string_view line) {
  std::optional<Fault> fault = split(line);
  if (!fault) {
    lines_.push_back(line);
    return;
  }
  bad_lines_.push_back({rows(), line, std::move(*fault)});
  for (const std::size_t item : field_items_) {
    spans_[item].begins.resize(rows());
    spans_[item].ends.resize(rows());
  }
}

std::optional<Fault> ItemFields::split(std::string_view line) {
  std::string_view rest = line;
  std::string_view merged;  // the separator whose repeats come next
  bool has_field = true;
  for (const std::size_t index : field_items_) {
    const FormatItem& item = items_[index];
    const bool is_fixed = item.quoted.empty();
    if (is_fixed) {
      take_characters(rest, item.prefix);
    } else if (is_greedy_) {
      skip_all(rest, merged.empty() ? item.quoted : merged);
    }
    if (rest.empty() && (is_fixed || is_greedy_ || !has_field)) {
      return Fault{0, fmt::format("the line ends before {}: {}", item.label(), in_quotes(line))};
    }
    std::string_view field =
        is_fixed ? take_characters(rest, item.length) : take_up_to(rest, item.quoted);
    while (is_greedy_ && item.quoted == "\n" && !merged.empty() && field.ends_with(merged)) {
      field.remove_suffix(merged.size());
    }
    store(index, field);
    has_field = !rest.empty();
    rest.remove_prefix(has_field ? item.quoted.size() : 0);
    merged = item.quoted;
  }
  if (is_greedy_ && !merged.empty()) {
    skip_all(rest, merged);
  }
  if (merged.empty() || without_blanks(rest).empty()) {
    return std::nullopt;
  }
  return Fault{
      0, fmt::format("the line has more than {} fields: {}", field_items_.size(), in_quotes(line)),
      is_greedy_ ? ""
                 : "if separators repeat between fields, add " + switch_setting("greedy", true)};
}

void ItemFields::store(std::size_t item, std::string_view field) {
  const std::string_view bare = without_blanks(field);
  if (items_[item].type->type != Type::Text || (bare.empty() && items_[item].quoted.empty())) {
    field = bare;
  }
  const auto begin = static_cast<std::uint32_t>(field.data() - text_);
  spans_[item].begins.push_back(begin);
  spans_[item].ends.push_back(begin + static_cast<std::uint32_t>(field.size()));
}

std::optional<HeaderValue> find_header_value(const FormatItem& item,
                                             const std::vector<std::string>& lines) {
  if (item.quoted.empty()) {
    std::string_view rest = lines[item.header_line - 1];
    take_characters(rest, item.prefix);
    return rest.empty()
               ? std::nullopt
               : std::optional(HeaderValue{take_characters(rest, item.length), item.header_line});
  }
  for (std::uint64_t number = 1; const std::string_view line : lines) {
    for (std::size_t at = 0; (at = line.find(item.quoted, at)) != std::string_view::npos; ++at) {
      const std::string_view rest = without_blanks(line.substr(at + item.quoted.size()));
      // "a =" is not to be found in "Omega =".
      if (!rest.empty() &&
          (at == 0 || !is_letter_or_digit(line[at - 1]) || !is_letter_or_digit(line[at]))) {
        return HeaderValue{rest.substr(0, rest.find_first_of(" \t")), number};
      }
    }
    ++number;
  }
  return std::nullopt;
}

}  // namespace quern::detail
