#include "formats/csv/guess/sniff.h"

#include <fmt/format.h>

#include <algorithm>

#include "columns/names.h"
#include "columns/utf8.h"
#include "common/foreign.h"
#include "connector/splits.h"
#include "formats/csv/guess/dialects.h"
#include "formats/csv/guess/head.h"
#include "formats/csv/guess/stacks.h"
#include "kernels/parse_value.h"
#include "typing/column_format.h"

namespace quern::detail {
namespace {

void refuse_other_formats(std::string_view path, std::string_view start,
                          const ReadOptions& options) {
  const auto refuse = [](std::string cause, std::string hint) {
    throw InputError(0, {0, std::move(cause), std::move(hint)});
  };
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    refuse("the file is UTF-16, not UTF-8", "add " + setting("encoding", "UTF-16"));
  }
  if (const std::optional<Fault> foreign = foreign_input(path, start)) {
    throw InputError(0, *foreign);
  }
  if (is_guessed(options) &&
      start.substr(0, start.find('\n')).find('\0') != std::string_view::npos) {
    refuse("the file holds zero bytes, so it is not UTF-8 text",
           "if it is text, name its encoding, as in " + setting("encoding", "UTF-16LE") +
               "; for binary records, add " + setting("input_format", "records"));
  }
  if (is_guessed(options) && !options.skip && !options.delimiter && start.starts_with("{\"")) {
    refuse("the file is JSON",
           "if it has an object a line, add " + setting("input_format", "jsonl"));
  }
  if (is_guessed(options) && !options.skip && !options.skip_footer && options.rejects.empty() &&
      (start.starts_with("START-OF-FILE") ||
       (start.starts_with('#') && start.find("\nSTART-OF-FILE") != std::string_view::npos))) {
    refuse("the file is a Bloomberg reply", "add " + setting("dialect", "bpipe"));
  }
}

// Excel's "sep=;" line. Returns its length, or 0.
std::size_t read_sep_line(std::string_view start, std::optional<char>& delimiter) {
  const std::string_view line = start.substr(0, start.find_first_of("\r\n"));
  if (line.size() < 5 || !equal_ignoring_case(line.substr(0, 4), "sep=") ||
      line.find_first_not_of(line[4], 4) != std::string_view::npos) {
    return 0;
  }
  delimiter = delimiter.value_or(line[4]);
  return line.size();
}

void name_columns(Layout& layout, const HeadRow& header) {
  if (header.is_spoiled) {
    const bool is_spaced = header.raw.find("\" \"") != std::string::npos;
    throw InputError(header.begin,
                     {0, "text follows a closing quote in the header",
                      is_spaced ? "if spaces separate the fields, values that hold one need "
                                  "quotes; R's write.csv has no such trouble"
                                : ""});
  }
  if (!is_utf8(header.raw)) {
    throw InputError(header.begin,
                     {0, "the header is not UTF-8: " + in_quotes(header.raw),
                      "name the file's encoding, as in " + setting("encoding", "CP1252")});
  }
  layout.header = header.raw;
  layout.names = header.values;
}

// A separator at the end of each row makes a last column with no name and no values.
void drop_empty_last_column(Layout& layout, HeadRows data) {
  const auto ends_empty = [](std::size_t fields) {
    return [fields](const HeadRow& row) {
      return row.values.size() != fields || row.values.back().empty();
    };
  };
  const std::size_t named = layout.names.size();
  if (named > 1 && layout.names.back().empty() && std::ranges::all_of(data, ends_empty(named))) {
    layout.names.pop_back();
  }
  const std::size_t columns = layout.names.size();
  const auto longer =
      std::ranges::count(data, columns + 1, [](const HeadRow& row) { return row.values.size(); });
  layout.ends_with_separator = 2 * static_cast<std::size_t>(longer) > data.size() &&
                               std::ranges::all_of(data, ends_empty(columns + 1));
  layout.fields = columns + (layout.ends_with_separator ? 1 : 0);
}

bool has_header(HeadRows rows, const ReadOptions& options) {
  if (options.header || !is_guessed(options)) {
    return options.header.value_or(options.names.empty());
  }
  if (options.names.empty()) {
    return starts_with_header(rows);
  }
  if (rows[0].values != options.names && labels_values(rows)) {
    throw InputError(
        rows[0].begin,
        {0,
         "the columns are given names, but this row looks like a header: " + in_quotes(rows[0].raw),
         "to replace it, add " + switch_setting("header", true) + "; to read it as data, " +
             switch_setting("header", false)});
  }
  return rows[0].values == options.names;
}

// Returns where the rows begin.
std::uint64_t find_header(Layout& layout, HeadRows rows, const ReadOptions& options) {
  if (is_guessed(options) && !options.skip && options.header.value_or(true)) {
    layout.title_lines = count_titles(rows);
    rows = rows.subspan(layout.title_lines);
  }
  std::uint64_t data_begin = rows[0].begin;
  layout.names.resize(rows[0].values.size());
  if (has_header(rows, options)) {
    name_columns(layout, rows[0]);
    layout.extra_header_lines =
        is_guessed(options) && !options.header ? count_extra_headers(rows[0], rows.subspan(1)) : 0;
    const HeadRows header = rows.first(1 + layout.extra_header_lines);
    data_begin = header.back().end;
    rows = rows.subspan(header.size());
    if (options.names.empty() && stack_symbols(header, layout)) {
      return data_begin;
    }
    if (is_guessed(options) && has_row_names(header[0], rows, layout.dialect.delimiter)) {
      layout.has_row_names = true;
      layout.names.emplace(layout.names.begin());
    }
  }
  layout.names = options.names.empty() ? layout.names : options.names;
  layout.fields = layout.names.size();
  if (is_guessed(options)) {
    drop_empty_last_column(layout, rows);
  } else if (layout.dialect.ends_with_delimiter && layout.names.back().empty()) {
    layout.names.pop_back();
    layout.ends_with_separator = true;
  }
  for (std::size_t i = 0; i < layout.names.size(); ++i) {
    layout.names[i] = layout.names[i].empty() ? fmt::format("col{}", i) : layout.names[i];
  }
  return data_begin;
}

// The rules for headers know only the usual words for null.
void respell_nulls(std::vector<HeadRow>& rows, const ReadOptions& options) {
  for (HeadRow& row : rows) {
    const auto is_given = [&](const std::string& value) {
      return is_null_word(value, options) && !is_null_word(value);
    };
    std::ranges::replace_if(row.values, is_given, "NA");
  }
}

// Lines, not rows: a title may hold any quotes.
std::uint64_t skip_lines(const Text& text, std::uint64_t begin, std::uint64_t lines) {
  constexpr std::size_t step = 8 << 10;
  while (lines != 0 && begin < text.size()) {
    const std::string block = text.substr(begin, step + 1);
    for (std::size_t i = 0; lines != 0 && i < std::min(step, block.size()); ++i, ++begin) {
      lines -= block[i] == '\n' || (block[i] == '\r' && block[i + 1] != '\n') ? 1U : 0U;
    }
  }
  return begin;
}

}  // namespace

Layout sniff(std::string_view path, const Text& text, const ReadOptions& options) {
  const std::string start = text.substr(0, 512);
  refuse_other_formats(path, start, options);
  Layout layout;
  layout.dialect = dialect_of(options);
  layout.max_row_size = options.max_row_size;
  std::uint64_t begin = start.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  begin = skip_lines(text, begin, options.skip.value_or(0));
  if (is_guessed(options)) {
    std::optional<char> delimiter = options.delimiter;
    begin += read_sep_line(text.substr(begin, 256), delimiter);
    layout.dialect.delimiter =
        delimiter ? *delimiter : guess_delimiter(text, begin, layout.dialect, layout.max_row_size);
  }
  std::vector<HeadRow> rows = read_head(text, begin, layout.dialect, layout.max_row_size);
  respell_nulls(rows, options);
  layout.preamble = text.substr(0, rows.empty() ? text.size() : find_header(layout, rows, options));
  if (layout.names.size() > max_columns) {
    throw InputError(0, {0, "the file has more than the limit of 65,536 columns"});
  }
  return layout;
}

std::string describe(const Layout& layout) {
  std::string words;
  switch (layout.dialect.delimiter) {
    case ',': words = "comma"; break;
    case ';': words = "semicolon"; break;
    case '\t': words = "tab"; break;
    case '|': words = "bar"; break;
    case ' ': words = "space"; break;
    default: words = in_quotes({&layout.dialect.delimiter, 1});
  }
  words += layout.header.empty() ? "-separated, no header" : "-separated";
  const auto add_skipped = [&words](std::size_t lines, std::string_view kind) {
    words +=
        lines == 0 ? "" : fmt::format(", {} {} line{} skipped", lines, kind, lines == 1 ? "" : "s");
  };
  add_skipped(layout.title_lines, "title");
  add_skipped(layout.stacks.empty() ? layout.extra_header_lines : 0, "further header");
  words += layout.has_row_names ? ", row names in col0" : "";
  words += layout.stacks.empty() ? "" : ", a row for each symbol in the header";
  return words;
}

}  // namespace quern::detail
