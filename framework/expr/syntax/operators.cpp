// The parser's operators, a function for each level of precedence.

#include <algorithm>
#include <array>

#include "columns/names.h"
#include "expr/syntax/parser.h"

namespace quern::detail {
namespace {

/// Each comparison, and the one that holds where it is false.
constexpr auto opposites = std::to_array<std::array<std::string_view, 2>>({{"=", "<>"},
                                                                           {"==", "<>"},
                                                                           {"<>", "="},
                                                                           {"!=", "="},
                                                                           {"<", ">="},
                                                                           {"<=", ">"},
                                                                           {">", "<="},
                                                                           {">=", "<"}});

std::string_view opposite_of(std::string_view symbol) {
  const auto* const found =
      std::ranges::find(opposites, symbol, [](const auto& pair) { return pair[0]; });
  return found == opposites.end() ? "" : (*found)[1];
}

}  // namespace

Syntax Parser::expression() {
  const Nested nested(*this);
  return chain("or", &Parser::conjunction);
}

std::vector<Syntax> Parser::expressions() {
  std::vector<Syntax> all;
  do {
    all.push_back(expression());
  } while (accept(","));
  return all;
}

Syntax Parser::conjunction() { return chain("and", &Parser::negation); }
Syntax Parser::concatenation() { return binary({"||"}, &Parser::sum); }
Syntax Parser::sum() { return binary({"+", "-"}, &Parser::product); }
Syntax Parser::product() { return binary({"*", "/", "//", "%"}, &Parser::signed_term); }

// One call for a whole chain, so that a long one is not a deep one.
Syntax Parser::chain(std::string_view word, Syntax (Parser::*operand)()) {
  std::vector<Syntax> operands = list_of((this->*operand)());
  const std::size_t mark = peek().begin;
  while (accept(word)) {
    operands.push_back((this->*operand)());
  }
  return operands.size() == 1 ? std::move(operands[0]) : call(word, mark, std::move(operands));
}

Syntax Parser::binary(std::initializer_list<std::string_view> symbols,
                      Syntax (Parser::*operand)()) {
  Syntax left = (this->*operand)();
  while (std::ranges::any_of(symbols, [this](std::string_view symbol) { return is(symbol); })) {
    const Token& symbol = take();
    left = operation(symbol, std::move(left), (this->*operand)());
  }
  return left;
}

// An interval is no value, but a count and a length that become arguments of what takes it.
Syntax Parser::operation(const Token& symbol, Syntax left, Syntax right) const {
  const std::size_t begin = left.begin;
  if (left.is_call("interval") && (symbol.text == "+" || symbol.text == "*")) {
    std::swap(left, right);
  }
  if (!right.is_call("interval") || symbol.text.find_first_of("+-*") == std::string::npos) {
    return call(symbol.text, symbol.begin, list_of(std::move(left), std::move(right)));
  }
  Syntax& count = right.arguments[0];
  Syntax& length = right.arguments[1];
  Syntax result =
      symbol.text == "*"
          ? call("interval", right.mark,
                 list_of(call("*", symbol.begin, list_of(std::move(left), std::move(count))),
                         std::move(length)))
          : call(symbol.text + " interval", symbol.begin,
                 list_of(std::move(left), std::move(count), std::move(length)));
  result.begin = begin;
  return result;
}

Syntax Parser::negation() {
  const std::size_t mark = peek().begin;
  if (!accept("not")) {
    return comparison();
  }
  const Nested nested(*this);
  return call("not", mark, list_of(negation()));
}

Syntax Parser::comparison() {
  Syntax left = concatenation();
  while (true) {
    if (peek().kind == Token::Kind::Symbol && !opposite_of(peek().text).empty()) {
      left = rest_of_comparison(std::move(left));
    } else if (is("is")) {
      left = rest_of_is(std::move(left));
    } else if (is("not") || is("between") || is("like") || is("ilike") || is("in")) {
      left = rest_of_test(std::move(left));
    } else {
      return left;
    }
  }
}

// All rows pass a comparison unless any passes its opposite.
Syntax Parser::rest_of_comparison(Syntax left) {
  const Token& symbol = take();
  if (!(is("any") || is("some") || is("all")) || !is("(", 1) || !starts_query(2)) {
    return call(symbol.text, symbol.begin, list_of(std::move(left), concatenation()));
  }
  const std::string_view opposite = opposite_of(symbol.text);
  return equal_ignoring_case(take().text, "all")
             ? call("not", symbol.begin,
                    list_of(rest_of_any(std::move(left), opposite, symbol.begin)))
             : rest_of_any(std::move(left), opposite_of(opposite), symbol.begin);
}

Syntax Parser::rest_of_any(Syntax left, std::string_view symbol, std::size_t mark) {
  const std::size_t begin = left.begin;
  const bool is_row = left.is_call("row") && symbol == "=";
  Syntax test =
      subquery(symbol, mark, is_row ? std::move(left.arguments) : list_of(std::move(left)));
  test.begin = begin;
  return test;
}

Syntax Parser::rest_of_is(Syntax left) {
  const std::size_t mark = take().begin;
  bool is_negated = accept("not");
  std::vector<Syntax> operands = list_of(std::move(left));
  if (accept("distinct", "from")) {
    operands.push_back(concatenation());
    is_negated = !is_negated;
  } else if (is("true") || is("false")) {
    operands.push_back(leaf(Syntax::Kind::Keyword));
  } else if (!accept("unknown")) {
    expect("null");
  }
  const char* function = operands.size() == 1 ? "is null" : "is not distinct from";
  Syntax test = call(function, mark, std::move(operands));
  return is_negated ? call("not", mark, list_of(std::move(test))) : test;
}

Syntax Parser::rest_of_test(Syntax left) {
  const std::size_t mark = peek().begin;
  const bool is_negated = accept("not");
  const std::string function = lower(peek().text);
  std::vector<Syntax> operands = list_of(std::move(left));
  bool has_subquery = false;
  if (accept("between")) {
    if (is("symmetric") && is_sql()) {
      refuse("between symmetric");
    }
    operands.push_back(concatenation());
    expect("and");
    operands.push_back(concatenation());
  } else if (accept("like") || accept("ilike")) {
    operands.push_back(concatenation());
    if (accept("escape")) {
      operands.push_back(concatenation());
    }
  } else if (!accept("in")) {
    expected("in, between or like");
  } else if (has_subquery = is("(") && starts_query(1); !has_subquery) {
    expect("(");
    std::ranges::move(expressions(), std::back_inserter(operands));
    expect(")");
  }
  Syntax test = has_subquery ? rest_of_any(std::move(operands[0]), "=", mark)
                             : call(function, mark, std::move(operands));
  return is_negated ? call("not", mark, list_of(std::move(test))) : test;
}

Syntax Parser::signed_term() {
  if (!is("+") && !is("-")) {
    return cast_term();
  }
  const Token& sign = take();
  if (sign.text == "-" && peek().kind == Token::Kind::Number && !is("::", 1)) {
    Syntax negative = number();  // Keeping the sign lets the least int64 be written.
    negative.text.insert(0, "-");
    negative.begin = negative.mark = sign.begin;
    return negative;
  }
  const Nested nested(*this);
  Syntax operand = signed_term();
  if (sign.text == "+") {
    return operand;
  }
  if (operand.is_call("interval")) {
    operand.arguments[0] = call("unary -", sign.begin, list_of(std::move(operand.arguments[0])));
    return call("interval", sign.begin, std::move(operand.arguments));
  }
  return call("unary -", sign.begin, list_of(std::move(operand)));
}

Syntax Parser::cast_term() {
  Syntax value = term();
  while (is("::")) {
    value = rest_of_cast(std::move(value), "cast", take().begin);
  }
  if (is("at") && is("time", 1)) {
    refuse("at time zone", "write to_zone(t, 'America/New_York')");
  }
  return value;
}

}  // namespace quern::detail
