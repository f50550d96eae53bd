#include "formats/csv/guess/head.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "columns/names.h"
#include "common/column_names.h"
#include "connector/splits.h"
#include "formats/csv/rows.h"
#include "kernels/cursor.h"
#include "kernels/number_spelling.h"
#include "kernels/parse_value.h"
#include "typing/read_value.h"

namespace quern::detail {
namespace {

constexpr std::size_t most_rows = 100;

// A number, date, time or boolean, in any spelling; even one that does not exist.
bool is_value(const std::string& text) {
  return looks_like_value(text) ||
         (text.find_first_not_of("0123456789 .,:/+-$%") == std::string::npos &&
          text.find_first_of("0123456789") != std::string::npos);
}

bool is_word(const std::string& text) { return !is_null_word(text) && !is_value(text); }
bool has_value(const HeadRow& row) { return std::ranges::any_of(row.values, is_value); }

// A title may name a date, but it does not start with one and go on, or hold several values.
bool is_data(const HeadRow& row) {
  const auto values = std::ranges::count_if(row.values, is_value);
  return values >= 2 ||
         (is_value(row.values[0]) && row.values.size() > 1 && !row.values[1].empty());
}

std::size_t filled(const HeadRow& row) {
  return row.values.size() - static_cast<std::size_t>(std::ranges::count(row.values, ""));
}

struct Width {
  std::size_t fields = 1;
  std::size_t rows = 0;  // that have so many
};

// The commonest number of fields, from `least` up; of equally common ones, the first to occur.
Width usual_width(HeadRows rows, std::size_t least) {
  std::map<std::size_t, std::size_t> counts;
  for (const HeadRow& row : rows) {
    counts[row.values.size()] += row.is_spoiled || row.values.size() < least ? 0U : 1U;
  }
  Width usual;
  for (const HeadRow& row : rows) {
    if (counts[row.values.size()] > usual.rows) {
      usual = {row.values.size(), counts[row.values.size()]};
    }
  }
  return usual;
}

// Whether a column has more values than words.
bool holds_values(HeadRows rows, std::size_t column) {
  std::ptrdiff_t balance = 0;
  for (const HeadRow& row : rows) {
    if (column < row.values.size() && !is_null_word(row.values[column])) {
      balance += is_value(row.values[column]) ? 1 : -1;
    }
  }
  return balance > 0;
}

bool holds_words(HeadRows rows, std::size_t column) {
  return !holds_values(rows, column) && std::ranges::any_of(rows, [column](const HeadRow& row) {
    return column < row.values.size() && is_word(row.values[column]);
  });
}

// Years, as in "country,2019,2020", but not a row of values.
bool names_years(const HeadRow& row, HeadRows below) {
  std::vector<std::int64_t> numbers;
  bool below_counts_too = !below.empty();
  for (std::size_t column = 0; column < row.values.size(); ++column) {
    if (const auto number = parse_integer(row.values[column])) {
      numbers.push_back(*number);
      below_counts_too = below_counts_too && column < below[0].values.size() &&
                         parse_integer(below[0].values[column]).value_or(0) / 100 == *number / 100;
    } else if (is_value(row.values[column])) {
      return false;
    }
  }
  if (!numbers.empty() && numbers.front() > numbers.back()) {
    std::ranges::reverse(numbers);
  }
  return numbers.size() >= 2 && numbers.front() >= 1900 && numbers.back() <= 2100 &&
         !below.empty() && !below_counts_too &&
         std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
}

// As in "ticker,2024-01-02,2024-01-03", above numbers.
bool names_days(const HeadRow& row, HeadRows below) {
  std::size_t days = 0;
  for (std::size_t i = 0; !below.empty() && i < std::min(row.values.size(), below[0].values.size());
       ++i) {
    const auto day = read_moment(row.values[i], TimePattern::default_first_year);
    days += day && !day->is_number && parse_float(below[0].values[i]) ? 1U : 0U;
  }
  return days >= 2;
}

// pandas calls columns with no names 0, 1, 2..., and leaves the cells above its index empty unless
// that has a name.
bool names_places(const HeadRow& row, HeadRows below) {
  const std::size_t width = row.values.size();
  const auto first =
      static_cast<std::size_t>(std::ranges::find_if(row.values, is_value) - row.values.begin());
  if (below.empty() || first == width || below[0].values.size() != width) {
    return false;
  }
  const bool is_unnamed = row.values[0].empty();
  const std::int64_t start =
      is_unnamed && width > first + 1 ? parse_integer(row.values[first]).value_or(0) : 0;
  for (std::size_t column = first; column < width; ++column) {
    if (start < 0 || start > 1 ||
        row.values[column] != std::to_string(static_cast<std::size_t>(start) + column - first)) {
      return false;
    }
  }
  if (first != 0) {
    return is_unnamed ? std::ranges::none_of(
                            below, [](const HeadRow& other) { return other.values[0].empty(); })
                      : is_named_like_key(row.values[0]);
  }
  std::size_t with_decimals = 0;
  for (const std::string& value : below[0].values) {
    if (!is_null_word(value) && !parse_float(value)) {
      return true;
    }
    with_decimals += value.find('.') != std::string::npos ? 1U : 0U;
  }
  if ((width > 2) != (with_decimals == width)) {
    throw InputError(
        row.begin,
        {0, "this row could hold values, or the numbers of the columns: " + in_quotes(row.raw),
         "add " + switch_setting("header", false) + " or " + switch_setting("header", true)});
  }
  return width > 2;
}

// What stands for a number and is no unit, such as "3M", "#VALUE!" or "?".
bool is_stray_value(const std::string& text) {
  return read_number(text, '.') || is_placeholder(text) ||
         (text.starts_with('#') && text.size() > 1 && text[1] >= 'A' && text[1] <= 'Z');
}

// A column with no unit has a dash, and some programs underline the header with them.
bool is_dashes(const std::string& text) { return text.find_first_not_of('-') == std::string::npos; }

bool is_like_ticker(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return (c >= 'A' && c <= 'Z') || c == '.' || is_digit(c);
  });
}

// yfinance's second line, whose tickers may be all digits.
bool lists_symbols(const HeadRow& row) { return is_named_like_symbol(row.values[0]); }

bool holds_dates(HeadRows rows, std::size_t column) {
  const auto moment = !rows.empty() && column < rows[0].values.size()
                          ? read_moment(rows[0].values[column], TimePattern::default_first_year)
                          : std::nullopt;
  return moment && !moment->is_number;
}

// A line of units leaves columns of names blank. With a name there, it may be a row whose numbers
// are missing, as in "Acme,NM".
bool is_header_despite_name(const HeadRow& header, const HeadRow& row, HeadRows below) {
  std::set<std::string_view> words;
  for (std::size_t column = 0; column < row.values.size(); ++column) {
    const std::string& text = row.values[column];
    if (is_named_like_key(text) || (column < header.values.size() && !text.empty() &&
                                    equal_ignoring_case(text, header.values[column]))) {
      return true;
    }
    if (is_dashes(row.values[column]) || !holds_values(below, column)) {
      continue;
    }
    if (holds_dates(below, column)) {
      return true;
    }
    words.insert(row.values[column]);
  }
  if (words.size() > 1) {
    throw InputError(row.begin,
                     {0, "this row could hold data, or a second header: " + in_quotes(row.raw),
                      "to read it as data, add " + switch_setting("header", true) +
                          "; else skip both lines with " + setting("skip") +
                          ", and name the columns with " + setting("names")});
  }
  return false;
}

bool is_extra_header(const HeadRow& header, const HeadRow& row, HeadRows below) {
  if (std::ranges::all_of(row.values, is_dashes)) {
    return row.values.size() > 1 && filled(row) != 0 && !below.empty();
  }
  if (lists_symbols(row) && holds_values(below, 0)) {
    return true;
  }
  bool is_above_values = false;
  bool has_name = false;
  for (std::size_t column = 0; column < row.values.size(); ++column) {
    const std::string& text = row.values[column];
    if (is_dashes(text)) {
      continue;
    }
    const bool recurs = std::ranges::any_of(below, [&](const HeadRow& other) {
      return column < other.values.size() && other.values[column] == text && has_value(other);
    });
    const bool is_among_tickers =
        is_like_ticker(text) && !below.empty() && column < below[0].values.size() &&
        is_like_ticker(below[0].values[column]) && !holds_values(below, column);
    if (!is_word(text) || is_stray_value(text) || recurs || is_among_tickers) {
      return false;
    }
    is_above_values = is_above_values || holds_values(below, column);
    has_name = has_name || holds_words(below, column);
  }
  return is_above_values && (!has_name || is_header_despite_name(header, row, below));
}

// Lines that begin with "#" above a header, and lone fields above a table of nothing but words.
std::size_t count_notes(HeadRows rows) {
  const auto below = [&](auto is_note) {
    return HeadRows(std::ranges::find_if_not(rows, is_note), rows.end());
  };
  const HeadRows uncommented = below([](const HeadRow& row) { return row.raw.starts_with('#'); });
  if (!uncommented.empty() && filled(uncommented[0]) == usual_width(rows, 2).fields &&
      !has_value(uncommented[0]) && labels_values(uncommented) &&
      uncommented[0].values.size() != rows[0].values.size()) {
    return rows.size() - uncommented.size();
  }
  const HeadRows wide = below([](const HeadRow& row) { return row.values.size() == 1; });
  const bool is_table = wide.size() > 1 && usual_width(wide, 2).rows == wide.size();
  return is_table && std::ranges::none_of(wide, has_value) ? rows.size() - wide.size() : 0;
}

[[noreturn]] void fail_unended_row(const IndexedBlock& block, std::uint64_t begin, bool is_last,
                                   std::uint64_t max_row_size) {
  const Index& index = block.index();
  throw InputError(index.ends_in_quotes ? block.position_of(index.fields) : begin,
                   is_last ? unclosed_quote() : row_too_long(max_row_size, index.ends_in_quotes));
}

bool is_row(const IndexedBlock& block, const Line& line, const Dialect& dialect) {
  const bool is_empty = dialect.skips_filler
                            ? block.is_bare(line)
                            : block.raw(line).empty() && !dialect.empty_line_is_row;
  return !is_empty && !block.is_comment(line);
}

// Prose has spaces too, so they separate only between quoted names, or in rows of several values.
bool is_spaced(const Text& text, std::uint64_t begin, const Dialect& dialect,
               std::uint64_t max_row_size) {
  std::vector<HeadRow> rows;
  try {
    rows = read_head(text, begin, dialect, max_row_size);
  } catch (const InputError&) {
    return false;
  }
  if (rows.size() < 2 || std::ranges::any_of(rows, &HeadRow::is_spoiled)) {
    return false;
  }
  const std::size_t named = rows[0].values.size();
  const std::size_t width = rows[1].values.size();
  const HeadRows data = HeadRows(rows).subspan(1);
  if (width < 2 || width - named > 1 || usual_width(data, 2).rows != data.size()) {
    return false;
  }
  return (rows[0].raw.starts_with('"') && rows[0].raw.ends_with('"')) ||
         std::ranges::all_of(data, [](const HeadRow& row) {
           return !looks_like_value(row.raw) && filled(row) == row.values.size() &&
                  2 * std::ranges::count_if(row.values, looks_like_value) > std::ssize(row.values);
         });
}

}  // namespace

std::vector<HeadRow> read_head(const Text& text, std::uint64_t begin, const Dialect& dialect,
                               std::uint64_t max_row_size) {
  constexpr std::uint64_t many_bytes = 16 << 20;
  std::vector<HeadRow> rows;
  // A row is held twice, so very long ones make do with a header and two below it.
  const auto has_enough = [&, first = begin] {
    return rows.size() >= (begin - first < many_bytes ? 8U : 3U);
  };
  IndexedBlock block;
  for (std::uint64_t wanted = 8 << 10; !has_enough() && begin < text.size();) {
    const std::size_t count = std::min({wanted, text.size() - begin, max_row_size + 2});
    const bool is_last = begin + count == text.size();
    block.load(text, begin, count, is_last, dialect);
    const Index& index = block.index();
    if (index.rows == 0 && (is_last || count > max_row_size + 1)) {
      if (!rows.empty()) {
        break;
      }
      fail_unended_row(block, begin, is_last, max_row_size);
    }
    wanted *= index.rows == 0 ? 4 : 1;
    for (Line line = block.line_at(0); line.fields != 0 && rows.size() < most_rows;
         line = block.line_at(line.first + line.fields)) {
      if (line.fields > max_columns + 1) {
        throw InputError(begin, {0, "the row has more than the limit of 65,536 columns"});
      }
      const std::uint64_t end = std::min(block.position_of(line.first + line.fields), text.size());
      if (is_row(block, line, dialect)) {
        rows.push_back(
            {begin, end, std::string(block.raw(line)), block.values(line), block.is_spoiled(line)});
      }
      begin = end;
    }
  }
  return rows;
}

char guess_delimiter(const Text& text, std::uint64_t begin, Dialect dialect,
                     std::uint64_t max_row_size) {
  const std::string start = text.substr(begin, 8 << 10);
  char best = ',';
  std::tuple<double, double> best_score;
  // In a tie the comma loses, since it is also found in numbers and in prose.
  for (const char candidate : {'\t', ';', '|', ','}) {
    if (candidate == dialect.quote || candidate == dialect.escape || candidate == dialect.comment) {
      continue;
    }
    dialect.delimiter = candidate;
    std::vector<HeadRow> rows;
    try {
      rows = start.find(candidate) == std::string::npos
                 ? rows
                 : read_head(text, begin, dialect, max_row_size);
    } catch (const InputError&) {
      continue;
    }
    const Width width = usual_width(rows, 2);
    if (width.rows == 0 || (2 * width.rows < rows.size() && rows[0].values.size() == 1)) {
      continue;
    }
    const auto values = std::ranges::count_if(rows.back().values, is_value);
    const std::tuple score(
        static_cast<double>(width.rows) / static_cast<double>(rows.size()),
        static_cast<double>(values) / static_cast<double>(rows.back().values.size()));
    if (score > best_score) {
      best = candidate;
      best_score = score;
    }
  }
  dialect.delimiter = ' ';
  const bool has_no_other = best_score == std::tuple(0.0, 0.0);
  return has_no_other && is_spaced(text, begin, dialect, max_row_size) ? ' ' : best;
}

std::size_t count_titles(HeadRows rows) {
  if (const std::size_t notes = count_notes(rows); notes != 0) {
    return notes;
  }
  const std::size_t width = usual_width(rows, 2).fields;
  const auto is_header = [&](std::size_t i) {
    return i + 1 < rows.size() && filled(rows[i]) + 1 >= width && !has_value(rows[i]) &&
           has_value(rows[i + 1]);
  };
  const auto is_in_a_table = [&](std::size_t i) {
    return is_data(rows[i]) || (i + 1 < rows.size() && is_data(rows[i + 1]) &&
                                filled(rows[i]) == rows[i + 1].values.size());
  };
  std::size_t titles = 0;
  while (titles + 1 < rows.size() && !is_in_a_table(titles) && 2 * filled(rows[titles]) < width) {
    ++titles;
  }
  // A narrow table's title may fill half its fields, but it is still narrower than the header.
  std::size_t narrow = titles;
  while (narrow < rows.size() && !is_in_a_table(narrow) &&
         (rows[narrow].values.size() < width || filled(rows[narrow]) == 1) && !is_header(narrow)) {
    ++narrow;
  }
  if (is_header(narrow) && filled(rows[narrow]) > 1) {
    return narrow;
  }
  // With no header below them, sparse rows of full width are the header or data.
  if (titles != 0 && !starts_with_header(rows.subspan(titles))) {
    const auto full =
        std::ranges::find(rows, width, [](const HeadRow& row) { return row.values.size(); });
    return std::min(titles, static_cast<std::size_t>(full - rows.begin()));
  }
  return titles;
}

bool labels_values(HeadRows rows) {
  const HeadRow& first = rows[0];
  for (std::size_t column = 0; column < first.values.size(); ++column) {
    if (is_word(first.values[column]) && holds_values(rows.subspan(1), column)) {
      return true;
    }
  }
  return false;
}

bool starts_with_header(HeadRows rows) {
  if (!has_value(rows[0]) || names_years(rows[0], rows.subspan(1)) ||
      names_days(rows[0], rows.subspan(1)) || names_places(rows[0], rows.subspan(1))) {
    return true;
  }
  return labels_values(rows);
}

// A header that is short for another cause may lack its last name, so the rows must show R's ways:
// they are numbered from 1, or have quoted names though not all is quoted. One of those is enough
// only with write.table's usual separators, and if the first name does not suit the first field.
bool has_row_names(const HeadRow& header, HeadRows data, char delimiter) {
  std::set<std::string_view> names;
  bool are_counted = true;
  bool are_whole = true;
  bool are_quoted = header.raw.starts_with('"');
  bool has_bare_values = false;
  bool has_last_values = false;
  for (const HeadRow& row : data) {
    if (row.values.size() != header.values.size() + 1 || !names.insert(row.values[0]).second) {
      return false;
    }
    are_counted = are_counted && row.values[0] == std::to_string(names.size());
    are_whole = are_whole && parse_integer(row.values[0]);
    are_quoted = are_quoted && row.raw.starts_with('"');
    has_bare_values =
        has_bare_values || std::ranges::count(row.raw, '"') < 2 * std::ssize(row.values);
    has_last_values = has_last_values || !row.values.back().empty();
  }
  are_quoted = are_quoted && has_bare_values;
  if (!has_last_values || (!are_counted && !are_quoted)) {
    return false;
  }
  const std::string& first = header.values[0];
  const bool suits_first_field = is_named_like_date(first) || is_named_like_time(first)
                                     ? !holds_dates(data, 1)
                                 : is_named_like_symbol(first) ? holds_values(data, 1)
                                                               : is_named_like_key(first);
  return (are_quoted && are_whole) ||
         ((delimiter == ' ' || delimiter == '\t') && !suits_first_field);
}

std::size_t count_extra_headers(const HeadRow& header, HeadRows rows) {
  const auto data = std::ranges::find_if(
      rows, [](const HeadRow& row) { return has_value(row) && !lists_symbols(row); });
  const HeadRows below(data, rows.end());
  return static_cast<std::size_t>(
      std::find_if_not(rows.begin(), data,
                       [&](const HeadRow& row) { return is_extra_header(header, row, below); }) -
      rows.begin());
}

}  // namespace quern::detail
