#pragma once

#include <array>
#include <string_view>

#include "columns/digest.h"
#include "columns/fault.h"
#include "quern/read.h"

namespace quern::detail {

/// Those that each input of a job has for itself.
constexpr auto reading_settings = std::to_array<std::string_view>(
    {"byte_order",  "comment",      "constant",    "date_format",  "decimal",     "delimiter",
     "dialect",     "encoding",     "escape_char", "first_year",   "format_file", "greedy",
     "header",      "input_format", "max_rejects", "max_row_size", "names",       "null",
     "quote_char",  "rejects",      "relaxed",     "schema",       "skip",        "skip_bytes",
     "skip_footer", "sql",          "type",        "union"});

/// Of all that decides which rows the files give. What a plan shows, such as formulas, is left out.
Digest digest_of(const ReadOptions& options);

/// The type that the options give to an input's own column, if any.
std::optional<StoredType> declared_type(const ReadOptions& options, const std::string& column);

/// Whether `ReadOptions::exact_columns` covers a column, and the fault of a value that is not.
bool must_be_exact(const std::string& column, bool is_declared, const ReadOptions& options);
Fault rounding_fault(const std::string& column, std::string_view decimal);

}  // namespace quern::detail
