#include "files/option_prefix.h"

#include <algorithm>
#include <array>

#include "quern/error.h"

namespace quern::detail {

void rethrow_with_prefix(const std::string& prefix) {
  constexpr auto options = std::to_array<std::string_view>(
      {"constant",   "date-format", "decimal",     "delimiter",    "dialect",
       "encoding",   "header",      "max-rejects", "max-row-size", "names",
       "no-header",  "rejects",     "skip",        "type",         "union",
       "byte-order", "format-file", "greedy",      "input-format", "sql"});
  try {
    throw;
  } catch (const Error& error) {
    std::string text = error.what();
    for (std::size_t at = 0; (at = text.find("--", at)) != std::string::npos; at += 2) {
      const auto is_named = [rest = std::string_view(text).substr(at + 2)](std::string_view name) {
        return rest.starts_with(name);
      };
      text.insert(at + 2, std::ranges::any_of(options, is_named) ? prefix : "");
    }
    if (text == error.what()) {
      throw;
    }
    throw Error(text, {}, error.kind());
  }
}

}  // namespace quern::detail
