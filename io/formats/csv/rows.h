#pragma once

// Cuts text into rows, and sorts out the good, the bad and the filler.

#include <cstdint>
#include <string_view>

#include "columns/fault.h"
#include "formats/csv/block.h"

namespace quern::detail {

/// Hears of rows in their order.
class RowHandler {
 public:
  virtual ~RowHandler() = default;

  /// Rows with the right number of fields, by their first field in the block.
  virtual void on_rows(const IndexedBlock& block, RowSpan firsts) = 0;
  /// If it returns, reading goes on after that row.
  virtual void on_bad_row(std::uint64_t offset, const Fault& fault, std::string_view row) = 0;
  virtual void on_repeated_header() {}
};

/// Reads the rows that start from offset `begin`, where one does, up to `end`. Returns where the
/// next starts. A row with no end in reach is an InputError, whose position is `start` plus its
/// offset.
std::uint64_t read_rows(const Text& text, const Layout& layout, std::uint64_t begin,
                        std::uint64_t end, std::uint64_t start, RowHandler& handler);

Fault unclosed_quote();
Fault row_too_long(std::uint64_t max_row_size, bool is_in_quotes);

}  // namespace quern::detail
