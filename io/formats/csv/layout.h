#pragma once

// The plain description of a delimited file. Sniffing makes it, and the reader only follows it.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace quern::detail {

struct Dialect {
  enum class Spaces { Kept, DroppedOutsideQuotes, Dropped };

  char delimiter = ',';
  std::optional<char> quote = '"';
  /// Makes the next character plain text. Before one of 0 b n r t Z it stands for a control
  /// character, and a field that is only it and N is null.
  std::optional<char> escape = {};
  /// A line that starts with it is skipped.
  std::optional<char> comment = {};
  Spaces spaces = Spaces::Kept;
  bool empty_line_is_row = false;
  bool text_may_follow_quote = false;
  /// Skips rows of bare separators and repeats of the header.
  bool skips_filler = false;
  /// Whether the words that the options give for null are null in a column of text too.
  bool has_nulls_in_text = false;
  /// Whether every row may have one after its last field.
  bool ends_with_delimiter = false;
  /// Reads ="0700", by which a spreadsheet is kept from taking a code for a number, as 0700.
  bool unwraps_formulas = false;
};

/// One symbol's columns, in a file that has several symbols side by side.
struct Stack {
  std::string symbol;
  /// The field of each of the layout's names. That of the symbol's own column means nothing.
  std::vector<std::uint32_t> fields;
};

/// Where the symbols go among the names of a layout with stacks.
constexpr std::uint32_t stacked_symbol = 1;

struct Layout {
  Dialect dialect;
  std::vector<std::string> names;
  /// In each row, with the empty last one if rows end with a separator.
  std::size_t fields = 0;
  bool ends_with_separator = false;
  /// Whether the first field has no cell in the header, as R writes it.
  bool has_row_names = false;
  /// If there are any, each row of the file gives a row for each of them.
  std::vector<Stack> stacks;
  /// The header's bytes, less its line end; empty if there is none.
  std::string header;
  /// All bytes before the first row.
  std::string preamble;
  std::size_t title_lines = 0;
  std::size_t extra_header_lines = 0;
  std::uint64_t max_row_size = 0;
};

/// Begins a row of nulls that has no column but of text. Bare separators would be an empty row.
constexpr std::string_view null_row_mark = "#N/A";

constexpr std::size_t max_columns = 65'536;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

}  // namespace quern::detail
