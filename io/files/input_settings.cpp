#include "files/input_settings.h"

#include <array>

#include "quern/error.h"

namespace quern::detail {

void rethrow_for_input(std::string_view input) {
  constexpr auto reading_options = std::to_array<std::string_view>(
      {"byte_order",  "comment",      "constant",    "date_format",  "decimal",     "delimiter",
       "dialect",     "encoding",     "escape_char", "first_year",   "format_file", "greedy",
       "header",      "input_format", "max_rejects", "max_row_size", "names",       "null",
       "quote_char",  "rejects",      "relaxed",     "schema",       "skip",        "skip_bytes",
       "skip_footer", "sql",          "type",        "union"});
  try {
    throw;
  } catch (const Error& error) {
    const Error own = error.for_input(input, reading_options);
    if (own.marked() == error.marked()) {
      throw;  // Its type may tell that all ranks have it.
    }
    throw Error(own);
  }
}

}  // namespace quern::detail
