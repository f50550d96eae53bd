#include "expr/syntax/syntax.h"

#include <algorithm>

#include "columns/utf8.h"
#include "expr/syntax/parser.h"
#include "quern/syntax.h"

namespace quern::detail {
namespace {

Script script_of(std::string_view text, std::string_view option) {
  return {std::string(text), option.empty() ? "" : setting(option)};
}

}  // namespace

std::string Syntax::in_short() const {
  constexpr std::size_t kept = 120;
  if (end - begin <= 3 * kept) {
    return written();
  }
  const auto start_of_character = [this](std::size_t at) {
    while (is_continuation(source->text[at])) {
      --at;
    }
    return at;
  };
  const std::size_t tail = start_of_character(end - kept);
  return source->text.substr(begin, start_of_character(begin + kept) - begin) + " ... " +
         source->text.substr(tail, end - tail);
}

const Syntax* Syntax::clause(std::string_view name) const {
  const auto found = std::ranges::find(clauses, name, &Syntax::text);
  return found == clauses.end() ? nullptr : &*found;
}

bool same_syntax(const Syntax& a, const Syntax& b) {
  return a.kind == b.kind && a.text == b.text && a.table == b.table && a.column == b.column &&
         (a.kind != Syntax::Kind::Subquery || a.written() == b.written()) &&
         std::ranges::equal(a.arguments, b.arguments, same_syntax) &&
         std::ranges::equal(a.clauses, b.clauses, same_syntax);
}

bool any_part(const Syntax& syntax, const std::function<bool(const Syntax&)>& test) {
  const auto holds = [&](const Syntax& part) { return any_part(part, test); };
  return test(syntax) || std::ranges::any_of(syntax.arguments, holds) ||
         std::ranges::any_of(syntax.clauses, holds);
}

std::vector<Item> keys_of(const Syntax* order_by) {
  std::vector<Item> keys;
  for (std::size_t i = 0; order_by != nullptr && i < order_by->arguments.size(); ++i) {
    const Syntax& key = order_by->arguments[i];
    keys.push_back(
        {key.arguments[0], "", key.text.starts_with("desc"), key.text.ends_with("first")});
  }
  return keys;
}

Syntax parse_expression(std::string_view text, std::string_view option) {
  Parser parser(script_of(text, option));
  Syntax syntax = parser.expression();
  parser.expect_end("an operator");
  return syntax;
}

std::vector<Item> parse_columns(std::string_view text, std::string_view option) {
  Parser parser(script_of(text, option));
  std::vector<Item> items;
  do {
    items.push_back(parser.selected());
  } while (parser.accept(","));
  parser.expect_end("a comma, an operator or \"as\"");
  return items;
}

std::vector<Item> parse_order(std::string_view text, std::string_view option) {
  Parser parser(script_of(text, option));
  const Syntax keys = parser.order_keys();
  parser.expect_end("a comma, asc or desc");
  return keys_of(&keys);
}

}  // namespace quern::detail

void quern::check_syntax(std::string_view text, Clause clause) {
  switch (clause) {
    case Clause::Expression: detail::parse_expression(text); break;
    case Clause::Columns: detail::parse_columns(text); break;
    case Clause::Order: detail::parse_order(text); break;
  }
}
