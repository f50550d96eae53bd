#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "quern/error.h"

namespace quern::detail {

/// Text to parse.
struct Script {
  std::string text;
  /// What an error calls it, such as an option or a file. Marked.
  std::string name = {};
  /// Whole statements have comments and more keywords, and errors in them give line and column.
  bool is_sql = false;
};

struct Token {
  enum class Kind { Word, QuotedName, Number, Text, Symbol, End };

  Kind kind;
  std::string text;  ///< less its quotes
  std::size_t begin;
  std::size_t end;
};

/// The last token is End. Throws a usage Error.
std::vector<Token> tokenize(const Script& script);

/// Whether a word is part of the grammar, so that a column of that name needs quotes.
bool is_keyword(std::string_view word);
/// The same within SQL, where more are.
bool is_sql_keyword(std::string_view word);

/// `error` at the script, followed by its text with a caret under the byte at `offset`.
Error point_into(const Error& error, const Script& script, std::size_t offset);

}  // namespace quern::detail
