#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "quern/error.h"

namespace quern::detail {

constexpr std::size_t max_expression_depth = 256;

/// An expression as it was written, before its names mean anything.
/// Operators, `case` and `cast` are calls too: "+", "and", "is null", "case", "cast".
struct Syntax {
  enum class Kind { Name, Number, Text, Keyword, Star, Call };

  Kind kind = Kind::Name;
  /// The name, the digits, the text, "null", "true" or "false", or the function in lower case.
  std::string text;
  std::vector<Syntax> arguments;

  std::shared_ptr<const std::string> source;
  std::size_t begin = 0;  ///< of the whole expression in `source`
  std::size_t end = 0;
  std::size_t mark = 0;  ///< where an error points: at the name or operator
  std::size_t depth = 1;
  /// The column of a name that `*` stood for. Such a name need not be unique.
  std::optional<std::size_t> column = {};

  std::string written() const { return source->substr(begin, end - begin); }

  /// `error`, followed by the source with a pointer to this expression.
  Error point_at(const Error& error) const;
};

/// Whether two expressions differ only in spacing, brackets and the case of keywords.
bool same_syntax(const Syntax& a, const Syntax& b);

/// One entry of a list such as "a + b as total" or "volume desc".
struct Item {
  Syntax syntax;
  std::string alias;
  bool descending = false;
};

/// These throw a usage Error that points at the mistake.
Syntax parse_expression(std::string_view text);
std::vector<Item> parse_columns(std::string_view text);
std::vector<Item> parse_order(std::string_view text);

}  // namespace quern::detail
