#pragma once

// The first rows of a file, and what a person would conclude from looking at them.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "files/text.h"
#include "formats/csv/layout.h"

namespace quern::detail {

struct HeadRow {
  std::uint64_t begin;
  std::uint64_t end;  ///< past its line end
  std::string raw;
  std::vector<std::string> values;
  bool is_spoiled;
};

using HeadRows = std::span<const HeadRow>;

/// Up to a hundred rows from `begin`, less comments and the rows that `dialect` skips as empty.
/// Throws an InputError if not even one row ends.
std::vector<HeadRow> read_head(const Text& text, std::uint64_t begin, const Dialect& dialect,
                               std::uint64_t max_row_size);

/// The likeliest of comma, semicolon, tab and bar; failing those, perhaps a space.
char guess_delimiter(const Text& text, std::uint64_t begin, Dialect dialect,
                     std::uint64_t max_row_size);

/// How many of the first rows are titles above the table.
std::size_t count_titles(HeadRows rows);

/// Whether the first row has words above a column of numbers or dates.
bool labels_values(HeadRows rows);

/// Whether the first row names the columns, rather than holding values as the others do. Throws an
/// InputError if it could be either.
bool starts_with_header(HeadRows rows);

/// Whether each row begins with a name of its own, which has no cell in the header, as R writes it.
bool has_row_names(const HeadRow& header, HeadRows data, char delimiter);

/// How many of the first rows, which follow a header, still belong to it: units and the like.
std::size_t count_extra_headers(const HeadRow& header, HeadRows rows);

}  // namespace quern::detail
