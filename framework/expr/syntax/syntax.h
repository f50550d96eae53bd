#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/syntax/tokens.h"

namespace quern::detail {

constexpr std::size_t max_expression_depth = 256;

struct Query;

/// An expression as it was written, before its names mean anything.
/// Operators, `case` and `cast` are calls too: "+", "and", "is null", "case", "cast".
struct Syntax {
  enum class Kind { Name, Number, Text, Keyword, Star, Call, Subquery };

  Kind kind = Kind::Name;
  /// The name, the digits, the text, "null", "true" or "false", or the function in lower case.
  /// Of a subquery: "value", "exists", or the comparison that any of its rows must pass with the
  /// arguments.
  std::string text;
  std::vector<Syntax> arguments;

  std::shared_ptr<const Script> source;
  std::size_t begin = 0;  ///< of the whole expression in `source`
  std::size_t end = 0;
  std::size_t mark = 0;  ///< where an error points: at the name or operator
  std::size_t depth = 1;
  /// The column of a name that `*` stood for. Such a name need not be unique.
  std::optional<std::size_t> column = {};
  /// What stands before its dot.
  std::string table = {};
  /// What follows a call or qualifies its arguments, as calls of "distinct", "order by", "filter",
  /// "ignore nulls" and "over". Those of "over" are "window", "partition by", "order by", and
  /// "rows" or "range". A key of "order by" is a call of its direction.
  std::vector<Syntax> clauses = {};
  std::shared_ptr<const Query> query = {};

  std::string written() const { return source->text.substr(begin, end - begin); }
  /// The same for a message, with the middle of a long one left out.
  std::string in_short() const;

  bool is_call(std::string_view function) const { return kind == Kind::Call && text == function; }
  /// A null pointer if it has no such clause.
  const Syntax* clause(std::string_view name) const;

  /// `error`, with its place and a pointer to this expression.
  Error point_at(const Error& error) const { return point_into(error, *source, mark); }
};

/// Whether two expressions differ only in spacing, brackets and the case of keywords.
bool same_syntax(const Syntax& a, const Syntax& b);

/// Whether `syntax` or a part of it passes `test`. It does not look into subqueries.
bool any_part(const Syntax& syntax, const std::function<bool(const Syntax&)>& test);

/// One entry of a list such as "a + b as total" or "volume desc".
struct Item {
  Syntax syntax;
  std::string alias;
  bool descending = false;
  bool nulls_first = false;
};

/// The keys of an "order by" clause, which may be a null pointer.
std::vector<Item> keys_of(const Syntax* order_by);

/// These throw a usage Error that points at the mistake. Every error that points into the text
/// names the `option` that gave it, if any did.
Syntax parse_expression(std::string_view text, std::string_view option = {});
std::vector<Item> parse_columns(std::string_view text, std::string_view option = {});
std::vector<Item> parse_order(std::string_view text, std::string_view option = {});

}  // namespace quern::detail
