#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "quern/error.h"

namespace quern::detail {

struct Token {
  enum class Kind { Word, QuotedName, Number, Text, Symbol, End };

  Kind kind;
  std::string text;  ///< less its quotes
  std::size_t begin;
  std::size_t end;
};

/// The last token is End. Throws a usage Error.
std::vector<Token> tokenize(std::string_view source);

/// Whether a word is part of the grammar, so that a column of that name needs quotes.
bool is_keyword(std::string_view word);

/// `error`, followed by `source` with a caret under the byte at `offset`.
Error point_into(const Error& error, std::string_view source, std::size_t offset);

}  // namespace quern::detail
