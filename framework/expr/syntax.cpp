#include "expr/syntax.h"

#include <fmt/format.h>

#include <algorithm>

#include "columns/names.h"
#include "expr/tokens.h"
#include "kernels/parse_value.h"
#include "quern/clock.h"
#include "quern/syntax.h"

namespace quern::detail {
namespace {

using Kind = Syntax::Kind;

/// Recursive descent, a function for each level of precedence.
class Parser {
 public:
  explicit Parser(std::string_view text)
      : source_(std::make_shared<const std::string>(text)), tokens_(tokenize(text)) {}

  Syntax whole_expression() {
    Syntax syntax = expression();
    expect_end("an operator");
    return syntax;
  }

  std::vector<Item> list(bool is_order) {
    std::vector<Item> items;
    do {
      Item& item = items.emplace_back();
      if (!is_order && is("*")) {
        item.syntax = star();
        continue;
      }
      item.syntax = expression();
      if (is_order) {
        item.descending = !accept("asc") && accept("desc");
      } else if (accept("as")) {
        item.alias = name();
      }
    } while (accept(","));
    expect_end(is_order ? "a comma, asc or desc" : "a comma, an operator or \"as\"");
    return items;
  }

 private:
  const Token& peek() const { return tokens_[next_]; }

  bool is(std::string_view word) const {
    return (peek().kind == Token::Kind::Word || peek().kind == Token::Kind::Symbol) &&
           equal_ignoring_case(peek().text, word);
  }

  bool accept(std::string_view word) {
    const bool found = is(word);
    next_ += found ? 1 : 0;
    return found;
  }

  [[noreturn]] void fail(std::string_view cause, std::string_view hint = {}) const {
    throw point_into(Error::usage(cause, hint), *source_, peek().begin);
  }

  std::string likely_slip() const {
    if (next_ == 0 || peek().kind != Token::Kind::Word) {
      return "";
    }
    const Token& before = tokens_[next_ - 1];
    for (const auto& [word, way] :
         {std::pair<const char*, std::string>("nulls", "nulls always come last"),
          {"ilike", "write lower(x) like 'pattern'"},
          {"over", "a series is given by " + setting("over") + " and " + setting("along")}}) {
      if (is(word)) {
        return way;
      }
    }
    if (is("from") && next_ >= 3 && equal_ignoring_case(tokens_[next_ - 3].text, "extract")) {
      return "each part has a function, as in year(date)";
    }
    if (equal_ignoring_case(before.text, "distinct")) {
      return setting("group_by") + " gives the distinct keys";
    }
    return before.kind == Token::Kind::Word && !is_keyword(before.text)
               ? "a name with spaces needs double quotes, as in \"Adj Close\""
               : "";
  }

  [[noreturn]] void expected(std::string_view what) const {
    fail(fmt::format("expected {}, not {}", what,
                     peek().kind == Token::Kind::End ? "the end" : in_quotes(peek().text)),
         likely_slip());
  }

  void expect(std::string_view word) {
    if (!accept(word)) {
      expected(in_quotes(word));
    }
  }

  void expect_end(std::string_view alternative) const {
    if (peek().kind != Token::Kind::End) {
      expected(alternative);
    }
  }

  std::string name() {
    if ((peek().kind != Token::Kind::Word && peek().kind != Token::Kind::QuotedName) ||
        peek().text.empty()) {
      expected("a name");
    }
    return tokens_[next_++].text;
  }

  Syntax leaf(Kind kind) {
    const Token& token = tokens_[next_++];
    return {kind,        kind == Kind::Keyword ? lower(token.text) : token.text,
            {},          source_,
            token.begin, token.end,
            token.begin};
  }

  void check_depth(std::size_t depth) const {
    if (depth > max_expression_depth) {
      fail(fmt::format("the expression is nested deeper than the limit of {}",
                       max_expression_depth));
    }
  }

  // A call that ends with the last token read.
  Syntax call(std::string_view function, std::size_t mark, std::vector<Syntax> arguments) const {
    Syntax syntax{
        Kind::Call, lower(function), std::move(arguments), source_, mark, tokens_[next_ - 1].end,
        mark};
    for (const Syntax& argument : syntax.arguments) {
      syntax.begin = std::min(syntax.begin, argument.begin);
      syntax.depth = std::max(syntax.depth, argument.depth + 1);
    }
    check_depth(syntax.depth);
    return syntax;
  }

  static std::vector<Syntax> list_of(Syntax first) {
    std::vector<Syntax> list;
    list.push_back(std::move(first));
    return list;
  }

  Syntax nested(Syntax (Parser::*level)()) {
    check_depth(++nesting_);
    Syntax syntax = (this->*level)();
    --nesting_;
    return syntax;
  }

  Syntax expression() { return nested(&Parser::disjunction); }
  Syntax disjunction() { return chain("or", &Parser::conjunction); }
  Syntax conjunction() { return chain("and", &Parser::negation); }
  Syntax concatenation() { return binary({"||"}, &Parser::sum); }
  Syntax sum() { return binary({"+", "-"}, &Parser::product); }
  Syntax product() { return binary({"*", "/", "%"}, &Parser::signed_term); }

  // One call for a whole chain, so that a long one is not a deep one.
  Syntax chain(std::string_view word, Syntax (Parser::*operand)()) {
    std::vector<Syntax> operands = list_of((this->*operand)());
    const std::size_t mark = peek().begin;
    while (accept(word)) {
      operands.push_back((this->*operand)());
    }
    return operands.size() == 1 ? std::move(operands[0]) : call(word, mark, std::move(operands));
  }

  Syntax binary(std::initializer_list<std::string_view> symbols, Syntax (Parser::*operand)()) {
    Syntax left = (this->*operand)();
    while (std::ranges::any_of(symbols, [this](std::string_view symbol) { return is(symbol); })) {
      const Token& symbol = tokens_[next_++];
      std::vector<Syntax> operands = list_of(std::move(left));
      operands.push_back((this->*operand)());
      left = call(symbol.text, symbol.begin, std::move(operands));
    }
    return left;
  }

  Syntax negation() {
    const std::size_t mark = peek().begin;
    return accept("not") ? call("not", mark, list_of(nested(&Parser::negation))) : comparison();
  }

  Syntax comparison() {
    Syntax left = binary({"=", "==", "!=", "<>", "<", "<=", ">", ">="}, &Parser::concatenation);
    const std::size_t mark = peek().begin;
    const bool is_null_test = accept("is");
    const bool negated = accept("not");
    std::vector<Syntax> operands = list_of(std::move(left));
    std::string function = lower(peek().text);
    if (is_null_test) {
      expect("null");
      function = "is null";
    } else if (accept("between")) {
      operands.push_back(concatenation());
      expect("and");
      operands.push_back(concatenation());
    } else if (accept("like")) {
      operands.push_back(concatenation());
    } else if (accept("in")) {
      expect("(");
      rest_of_arguments(operands);
    } else if (negated) {
      expected("in, between or like");
    } else {
      return std::move(operands[0]);
    }
    Syntax test = call(function, mark, std::move(operands));
    return negated ? call("not", mark, list_of(std::move(test))) : test;
  }

  // Its arguments are the names in "* exclude (a, b)".
  Syntax star() {
    Syntax all = leaf(Kind::Star);
    if (accept("exclude")) {
      expect("(");
      do {
        if (peek().kind != Token::Kind::Word && peek().kind != Token::Kind::QuotedName) {
          expected("a name");
        }
        all.arguments.push_back(leaf(Kind::Name));
      } while (accept(","));
      expect(")");
    }
    return all;
  }

  void rest_of_arguments(std::vector<Syntax>& arguments) {
    do {
      arguments.push_back(is("*") ? leaf(Kind::Star) : expression());
    } while (accept(","));
    expect(")");
  }

  Syntax signed_term() {
    const std::size_t mark = peek().begin;
    if (accept("+")) {
      return nested(&Parser::signed_term);
    }
    if (!accept("-")) {
      return term();
    }
    if (peek().kind != Token::Kind::Number) {
      return call("unary -", mark, list_of(nested(&Parser::signed_term)));
    }
    Syntax number = term();  // Keeping the sign lets the least int64 be written.
    number.text.insert(0, "-");
    number.begin = number.mark = mark;
    return number;
  }

  Syntax term() {
    const Token& token = peek();
    if (token.kind == Token::Kind::Number) {
      if (!parse_float(token.text)) {
        fail(in_quotes(token.text) + " is not a number",
             parse_period(token.text) ? "a span needs single quotes, as in '30d'"
                                      : "a name that starts with a digit needs double quotes");
      }
      return leaf(Kind::Number);
    }
    if (token.kind == Token::Kind::Text || token.kind == Token::Kind::QuotedName) {
      return leaf(token.kind == Token::Kind::Text ? Kind::Text : Kind::Name);
    }
    if (is("null") || is("true") || is("false")) {
      return leaf(Kind::Keyword);
    }
    if (accept("case")) {
      return rest_of_case(token.begin);
    }
    if (accept("(")) {
      Syntax inner = expression();
      expect(")");
      inner.begin = token.begin;
      inner.end = tokens_[next_ - 1].end;
      return inner;
    }
    if (token.kind != Token::Kind::Word || is_keyword(token.text)) {
      expected("a value or a name");
    }
    return name_or_call();
  }

  Syntax name_or_call() {
    Syntax word = leaf(Kind::Name);
    if (peek().kind == Token::Kind::Text && type_named(word.text)) {  // date '2024-05-06'
      std::vector<Syntax> arguments = list_of(leaf(Kind::Text));
      word.kind = Kind::Text;
      arguments.push_back(word);
      return call("cast", word.mark, std::move(arguments));
    }
    if (!accept("(")) {
      return word;
    }
    std::vector<Syntax> arguments;
    if (equal_ignoring_case(word.text, "cast")) {
      arguments.push_back(expression());
      expect("as");
      if (!type_named(peek().text)) {
        expected("bool, int64, float64, text, date, time, timestamp or instant");
      }
      arguments.push_back(leaf(Kind::Text));
      expect(")");
    } else if (!accept(")")) {
      if (equal_ignoring_case(word.text, "count") && accept("distinct")) {
        word.text = "count_distinct";
      }
      rest_of_arguments(arguments);
    }
    return call(word.text, word.mark, std::move(arguments));
  }

  // Gives "case" with condition, value, ..., else; or "case of" with its subject before those.
  Syntax rest_of_case(std::size_t mark) {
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
    arguments.push_back(accept("else")
                            ? expression()
                            : Syntax{Kind::Keyword, "null", {}, source_, mark, mark, mark});
    expect("end");
    return call(has_subject ? "case of" : "case", mark, std::move(arguments));
  }

  std::shared_ptr<const std::string> source_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::size_t nesting_ = 0;
};

}  // namespace

Error Syntax::point_at(const Error& error) const { return point_into(error, *source, mark); }

bool same_syntax(const Syntax& a, const Syntax& b) {
  return a.kind == b.kind && a.text == b.text &&
         std::ranges::equal(a.arguments, b.arguments, same_syntax);
}

Syntax parse_expression(std::string_view text) { return Parser(text).whole_expression(); }
std::vector<Item> parse_columns(std::string_view text) { return Parser(text).list(false); }
std::vector<Item> parse_order(std::string_view text) { return Parser(text).list(true); }

}  // namespace quern::detail
