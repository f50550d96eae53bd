// The parser's terms: constants, names, brackets, `case`, casts and intervals.

#include "columns/names.h"
#include "expr/interval.h"
#include "expr/syntax/parser.h"
#include "kernels/parse_value.h"
#include "quern/clock.h"

namespace quern::detail {

bool Parser::starts_query(std::size_t ahead) const {
  for (std::size_t depth = 0; depth < max_expression_depth && is("(", ahead); ++depth, ++ahead) {
    const std::size_t after = closing(ahead) + 1;
    const auto follows = [&](std::string_view word) { return is(word, after); };
    if (std::ranges::none_of(
            std::array{")", "union", "intersect", "except", "order", "limit", "offset", "fetch"},
            follows)) {
      return false;
    }
  }
  return is_sql() ? is("select", ahead) || is("with", ahead) || is("from", ahead) ||
                        (is("values", ahead) && is("(", ahead + 1))
                  : is("select", ahead) && (is_name(ahead + 1) || is("*", ahead + 1));
}

std::shared_ptr<const Query> Parser::query() { fail("a subquery can stand only in SQL"); }

Syntax Parser::subquery(std::string_view use, std::size_t mark, std::vector<Syntax> operands) {
  expect("(");
  std::shared_ptr<const Query> inner = query();
  expect(")");
  Syntax syntax = call(use, mark, std::move(operands));
  syntax.kind = Syntax::Kind::Subquery;
  syntax.query = std::move(inner);
  return syntax;
}

Item Parser::selected() {
  if (is("*") || (is_name() && is(".", 1) && is("*", 2))) {
    return {star(), ""};
  }
  Item item{expression(), ""};
  if (accept("as") || (is_sql() && is_name())) {
    item.alias = name();
  }
  return item;
}

// Its arguments are the names in "* exclude (a, b)".
Syntax Parser::star() {
  const auto table_name = [this] {
    const std::string table = is(".", 1) ? name() : "";
    accept(".");
    return table;
  };
  std::string table = table_name();
  Syntax all = leaf(Syntax::Kind::Star);
  all.table = std::move(table);
  if (accept("exclude")) {
    const bool is_list = accept("(");
    do {
      table = table_name();
      if (peek().kind != Token::Kind::Word && peek().kind != Token::Kind::QuotedName) {
        expected("a name");
      }
      all.arguments.push_back(leaf(Syntax::Kind::Name));
      all.arguments.back().table = table;
    } while (is_list && accept(","));
    if (is_list) {
      expect(")");
    }
  }
  if (is("replace") || is("rename")) {
    refuse("* " + lower(peek().text), "write * exclude (x), and then the new column");
  }
  return all;
}

Syntax Parser::number() {
  const std::string& digits = peek().text;
  if (!parse_float(digits)) {
    fail(in_quotes(digits) + " is not a number",
         parse_period(digits) ? "a span needs single quotes, as in '30d'"
                              : "a name that starts with a digit needs double quotes");
  }
  return leaf(Syntax::Kind::Number);
}

Syntax Parser::term() {
  const Token& token = peek();
  const bool is_word = token.kind == Token::Kind::Word;
  if (token.kind == Token::Kind::Number || token.kind == Token::Kind::Text) {
    return token.kind == Token::Kind::Text ? leaf(Syntax::Kind::Text) : number();
  }
  if (is("null") || is("true") || is("false")) {
    return leaf(Syntax::Kind::Keyword);
  }
  if (accept("case")) {
    return rest_of_case(token.begin);
  }
  if (is("(")) {
    return in_brackets();
  }
  if (is("exists") && is("(", 1) && starts_query(2)) {
    return subquery("exists", take().begin, {});
  }
  if (starts_interval()) {
    return interval();
  }
  if (is_word && peek(1).kind == Token::Kind::Text && type_named(token.text)) {
    Syntax type = leaf(Syntax::Kind::Text);  // date '2024-05-06'
    return call("cast", token.begin, list_of(leaf(Syntax::Kind::Text), std::move(type)));
  }
  if (!is_name() && !((is("left") || is("right")) && is("(", 1))) {
    if (is_word && !is_keyword(token.text) && !is("from") && !is("select") && !is("lateral")) {
      fail("expected a value or a name, not " + in_quotes(token.text),
           "a column of that name needs double quotes");
    }
    expected("a value or a name");
  }
  const std::string table = is(".", 1) ? take().text : "";
  if (accept(".") && peek().kind != Token::Kind::Word && peek().kind != Token::Kind::QuotedName) {
    expected("a name");
  }
  Syntax syntax =
      peek().kind == Token::Kind::Word && is("(", 1) ? function_call() : leaf(Syntax::Kind::Name);
  syntax.table = table;
  syntax.begin = syntax.mark = token.begin;
  return syntax;
}

Syntax Parser::in_brackets() {
  const std::size_t begin = peek().begin;
  if (starts_query(1)) {
    return subquery("value", begin, {});
  }
  take();
  std::vector<Syntax> values = expressions();
  expect(")");
  Syntax inner = values.size() == 1 ? std::move(values[0]) : call("row", begin, std::move(values));
  inner.begin = begin;
  inner.end = last_end();
  return inner;
}

// Gives "case" with condition, value, ..., else; or "case of" with its subject before those.
Syntax Parser::rest_of_case(std::size_t mark) {
  std::vector<Syntax> arguments;
  const bool has_subject = !is("when");
  if (has_subject) {
    arguments.push_back(expression());
  }
  expect("when");
  do {
    arguments.push_back(expression());
    expect("then");
    arguments.push_back(expression());
  } while (accept("when"));
  arguments.push_back(accept("else") ? expression() : implied(Syntax::Kind::Keyword, "null"));
  expect("end");
  return call(has_subject ? "case of" : "case", mark, std::move(arguments));
}

// A column may be called interval, too.
bool Parser::starts_interval() const {
  const std::size_t last = is("(", 1) ? closing(1) : is("-", 1) ? 2 : 1;
  return is("interval") &&
         (peek(1).kind == Token::Kind::Text ||
          ((is("(", 1) || peek(last).kind == Token::Kind::Number) &&
           peek(last + 1).kind == Token::Kind::Word && is_interval_unit(peek(last + 1).text)));
}

// A count, and the text of a length.
Syntax Parser::interval() {
  const std::size_t mark = take().begin;
  const bool has_count = is("(");
  Syntax count = has_count ? in_brackets() : implied(Syntax::Kind::Number, "1");
  const std::string sign = !has_count && accept("-") ? "-" : "";
  Syntax length = has_count ? implied(Syntax::Kind::Text, "1") : leaf(Syntax::Kind::Text);
  length.text.insert(0, sign);
  if (peek().kind == Token::Kind::Word && is_interval_unit(peek().text)) {
    length.text += " " + take().text;
    if (is("to")) {
      refuse("intervals such as year to month", "write interval '1 year 2 months'");
    }
  }
  return call("interval", mark, list_of(std::move(count), std::move(length)));
}

// Takes a type of several words, and gives its name in one.
std::string Parser::type_words() {
  if (accept("double", "precision")) {
    return "double";
  }
  if (accept("character", "varying")) {
    return "text";
  }
  const bool is_decimal = is("decimal") || is("numeric");
  if (peek().kind != Token::Kind::Word || (!is_decimal && !stored_type_named(peek().text))) {
    expected("bool, int64, float64, decimal, text, date, time, timestamp or instant");
  }
  std::string type = is_decimal ? "decimal" : lower(peek().text);
  take();
  if (type == "timestamp" && (is("with") || is("without")) && is("time", 1)) {
    type = equal_ignoring_case(take().text, "with") ? "instant" : type;
    take();
    expect("zone");
  }
  return type;
}

// The arguments are the value, the type's name, and a decimal's digits and places.
Syntax Parser::rest_of_cast(Syntax value, std::string_view function, std::size_t mark) {
  if (value.kind == Syntax::Kind::Text && accept("interval")) {
    return call("interval", mark, list_of(implied(Syntax::Kind::Number, "1"), std::move(value)));
  }
  const std::string type = type_words();
  std::vector<Syntax> arguments = list_of(std::move(value), implied(Syntax::Kind::Text, type));
  if ((type == "decimal" || type_named(type) == Type::Text) && accept("(")) {
    std::ranges::move(expressions(), std::back_inserter(arguments));
    expect(")");
  }
  return call(function, mark, std::move(arguments));
}

}  // namespace quern::detail
