#include "formats/records/format_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "columns/names.h"
#include "columns/utf8.h"
#include "connector/splits.h"
#include "files/text.h"
#include "kernels/cursor.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

using Kind = FormatItem::Kind;

constexpr std::uint64_t most_items = 4096;
constexpr std::uint64_t longest_file = 1 << 20;
constexpr std::string_view item_shape =
    "an item is ID TYPE PREFIX LENGTH 'SEPARATOR' NAME FUNCTIONS";

/// Takes one line apart.
class LineParser {
 public:
  explicit LineParser(std::string_view line) : rest_(line) {}

  /// Whether nothing but blanks, `also` and a comment is left.
  bool is_over(std::string_view also = "") {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t" + std::string(also)), rest_.size()));
    return rest_.empty() || rest_[0] == '#';
  }

  bool skip(char mark) {
    const bool is_there = !is_over() && rest_[0] == mark;
    rest_.remove_prefix(is_there ? 1 : 0);
    return is_there;
  }

  std::string_view word(std::string_view what, std::string_view ends = " \t") {
    const std::string_view taken = is_over() ? "" : rest_.substr(0, rest_.find_first_of(ends));
    if (taken.empty()) {
      throw Error(fmt::format("the {} is missing", what), item_shape);
    }
    rest_.remove_prefix(taken.size());
    return taken.substr(0, taken.find_last_not_of(" \t") + 1);
  }

  /// A quote closes the text only before one of `followers`, so the text may hold quotes.
  std::optional<std::string> quoted(std::string_view followers) {
    if (!skip('\'')) {
      return std::nullopt;
    }
    for (std::size_t end = 0; (end = rest_.find('\'', end)) != std::string_view::npos; ++end) {
      if (end + 1 == rest_.size() || followers.find(rest_[end + 1]) != std::string_view::npos) {
        std::string text(rest_.substr(0, end));
        rest_.remove_prefix(end + 1);
        return text;
      }
    }
    throw Error("a quote is never closed", item_shape);
  }

 private:
  std::string_view rest_;
};

std::uint64_t count_in(std::string_view word, std::string_view what) {
  const auto count = parse_integer(word);
  if (!count || *count < 0 || *count > INT32_MAX) {
    throw Error(fmt::format("the {} must be a whole number from 0, not {}", what, in_quotes(word)));
  }
  return static_cast<std::uint64_t>(*count);
}

bool is_id(std::string_view word) {
  return word.size() > 1 && std::string_view("dhcs").find(lower(word[0])) != std::string::npos &&
         std::ranges::all_of(word.substr(1), is_digit);
}

std::string unescaped(std::string_view text) {
  constexpr std::string_view letters = "tnr\\";
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::size_t known =
        text[i] == '\\' && i + 1 < text.size() ? letters.find(text[i + 1]) : std::string::npos;
    plain += known == std::string::npos ? text[i] : "\t\n\r\\"[known];
    i += known == std::string::npos ? 0 : 1;
  }
  return plain;
}

std::vector<ItemArgument> parse_arguments(LineParser& line) {
  std::vector<ItemArgument> arguments;
  if (!line.skip('(') || line.skip(')')) {
    return arguments;
  }
  do {
    const std::optional<std::string> quoted = line.quoted("; \t)");
    arguments.push_back(
        {quoted ? *quoted : std::string(line.word("argument", ";,()")), quoted.has_value()});
  } while (line.skip(';'));
  if (!line.skip(')')) {
    throw Error("\")\" must close the arguments, and \";\" separate them");
  }
  return arguments;
}

void parse_function(LineParser& line, FormatItem& item) {
  const std::string_view name = line.word("function's name", " \t,(");
  const Assertion* assertion = assertion_named(name);
  const Converter* converter = assertion == nullptr ? &converter_named(name) : nullptr;
  const std::vector<ItemArgument> arguments = parse_arguments(line);
  const char kind = item.type->type == Type::Text ? 't' : 'n';
  if (converter != nullptr ? converter->item != 'v' && converter->item != kind
                           : kind == 't' && !assertion->takes_text) {
    throw Error(fmt::format("{} does not apply to an item of type {}", name, item.type->name));
  }
  const std::size_t wanted = converter != nullptr ? converter->arguments.size() : 0;
  if (converter != nullptr && converter->repeats && !arguments.empty()) {
    for (const ItemArgument& argument : arguments) {
      item.calls.push_back({converter, {argument}});
    }
  } else if (arguments.size() != wanted) {
    throw Error(fmt::format("{} takes {} argument{}, not {}", name, wanted, wanted == 1 ? "" : "s",
                            arguments.size()));
  } else if (converter != nullptr) {
    item.calls.push_back({converter, arguments});
  } else {
    item.assertions.push_back(assertion);
  }
}

void parse_place(LineParser& line, FormatItem& item) {
  std::string_view prefix = line.word("prefix");
  if (const std::size_t colon = prefix.find(':');
      colon != std::string_view::npos && item.kind == Kind::Header) {
    item.header_line = count_in(prefix.substr(0, colon), "header's line");
    prefix.remove_prefix(colon + 1);
  }
  item.prefix = count_in(prefix, "prefix");
  item.length = count_in(line.word("length"), "length");
  const std::optional<std::string> quoted = line.quoted(" \t");
  if (!quoted) {
    throw Error("the separator must be in single quotes", item_shape);
  }
  item.quoted = item.kind == Kind::Data ? unescaped(*quoted) : *quoted;
  if (const std::size_t end = item.quoted.find_first_of("\r\n"); end != std::string::npos) {
    item.quoted = end == 0 ? "\n" : item.quoted.substr(0, end);  // A line end needs no mention.
  }
}

FormatItem parse_item(LineParser& line) {
  FormatItem item;
  item.id = line.word("ID");
  if (!is_id(item.id)) {
    throw Error(in_quotes(item.id) + " is not an ID, which is D, H, C or S and a number",
                item_shape);
  }
  item.kind = static_cast<Kind>(lower(item.id[0]));
  item.type = &item_type_named(line.word("type"));
  parse_place(line, item);
  item.name = line.word("name");
  if (const std::string start = lower(item.name.substr(0, 5));
      start == "conv_" || start == "asrt_") {
    throw Error("the name is missing before " + in_quotes(item.name), item_shape);
  }
  item.name = equal_ignoring_case(item.name, "SKIP_THIS_COL") ? "" : item.name;
  while (!line.is_over(",")) {
    parse_function(line, item);
  }
  return item;
}

class FileParser {
 public:
  explicit FileParser(const std::string& path) { file_.path = path; }

  FormatFile parse(std::string_view text) {
    try {
      text.remove_prefix(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
      for (line_ = 1; !text.empty(); ++line_) {
        const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
        parse_line(text.substr(0, end));
        text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
      }
      check_whole();
      std::ranges::for_each(file_.items, [this](FormatItem& item) { find_arguments(item); });
    } catch (const Error& error) {
      throw Error::usage(error.marked()).at(Place{file_.path, line_}.text());
    }
    return std::move(file_);
  }

 private:
  void parse_line(std::string_view text) {
    LineParser line(text);
    if (line.is_over()) {
      return;
    }
    if (!is_utf8(text)) {
      throw Error("the line is not UTF-8");
    }
    if (counts_ == 2) {
      add(parse_item(line));
      return;
    }
    const std::string_view what = ++counts_ == 1 ? "number of items" : "number of header lines";
    (counts_ == 1 ? declared_ : file_.header_lines) = count_in(line.word(what), what);
    first_line_ = counts_ == 1 ? line_ : first_line_;
    if (!line.is_over()) {
      throw Error(fmt::format("the {} must be alone on its line", what));
    }
  }

  void add(FormatItem item) {
    item.line = line_;
    if (file_.items.size() == most_items) {
      throw Error("there are more than the limit of 4,096 items");
    }
    if (!ids_.emplace(lower(item.id), file_.items.size()).second) {
      throw Error("there is already an item " + item.id);
    }
    if (!item.name.empty() && !names_.insert(item.name).second) {
      throw Error("there is already a column " + in_quotes(item.name));
    }
    if (item.kind == Kind::Data) {
      check_field(item);
      last_field_ = file_.items.size();
    } else if (item.kind == Kind::Header) {
      check_header_value(item);
    }
    file_.items.push_back(std::move(item));
  }

  void check_field(const FormatItem& item) const {
    if (item.quoted.empty() && item.length == 0) {
      throw Error("a field needs a separator or a length");
    }
    if (!last_field_) {
      return;
    }
    const FormatItem& last = file_.items[*last_field_];
    if (last.quoted == "\n") {
      throw Error(
          fmt::format("no field can follow {}, which runs to the end of the line", last.id));
    }
    if (parse_integer(item.id.substr(1)) < parse_integer(last.id.substr(1))) {
      throw Error(fmt::format("{} follows {}", item.id, last.id),
                  "list and number the fields in the order in which the data has them");
    }
  }

  void check_header_value(const FormatItem& item) const {
    if (item.quoted.empty() && (item.header_line == 0 || item.length == 0)) {
      throw Error("a header value needs a keyword, or LINE:OFFSET with lines from 1 and a length");
    }
    if (std::max<std::uint64_t>(item.header_line, 1) > file_.header_lines) {
      throw Error(fmt::format("the value lies beyond the header, which is said to have {} lines",
                              file_.header_lines));
    }
  }

  void check_whole() {
    line_ = first_line_;
    if (declared_ != file_.items.size()) {
      throw Error(fmt::format("the number of items is given as {}, but the file has {}", declared_,
                              file_.items.size()));
    }
    if (!last_field_ || names_.empty()) {
      throw Error("a format file needs a D item, and an item that is not SKIP_THIS_COL");
    }
  }

  void find_arguments(FormatItem& item) {
    line_ = item.line;
    for (ItemCall& call : item.calls) {
      for (ItemArgument& argument : call.arguments) {
        if (argument.is_quoted || !is_id(argument.text)) {
          continue;
        }
        const auto found = ids_.find(lower(argument.text));
        if (found == ids_.end()) {
          throw Error("there is no item " + argument.text);
        }
        argument.item = found->second;
      }
    }
  }

  FormatFile file_;
  std::uint64_t line_ = 1;
  std::uint64_t first_line_ = 1;
  std::size_t counts_ = 0;  // that have been read
  std::uint64_t declared_ = 0;
  std::map<std::string, std::size_t> ids_;
  std::set<std::string> names_;
  std::optional<std::size_t> last_field_;
};

}  // namespace

std::string FormatItem::label() const {
  return name.empty() ? "item " + id : "column " + in_quotes(name);
}

FormatFile read_format_file(const std::string& path) {
  const InputFile file = settings_file(path);
  if (file.size > longest_file) {
    throw Error::usage("a format file may have up to 1 MiB").at(printable(path));
  }
  return FileParser(path).parse(FileText(file, file.size).substr(0, file.size));
}

}  // namespace quern::detail
