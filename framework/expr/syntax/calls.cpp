// The parser's calls: their arguments, and the clauses of aggregates and windows.

#include <algorithm>

#include "columns/names.h"
#include "expr/syntax/parser.h"

namespace quern::detail {

Syntax Parser::function_call() {
  const Token& word = take();
  std::string function = lower(word.text);
  take();
  if (function == "cast" || function == "try_cast") {
    Syntax value = expression();
    expect("as");
    Syntax cast = rest_of_cast(std::move(value), function, word.begin);
    expect(")");
    cast.end = last_end();
    return cast;
  }
  std::vector<Syntax> clauses;
  std::vector<Syntax> arguments = is(")") ? std::vector<Syntax>() : arguments_of(function, clauses);
  add_inner_clauses(clauses);
  expect(")");
  add_outer_clauses(function, arguments, clauses);
  if (function == "time_bucket" && !arguments.empty() && arguments[0].is_call("interval")) {
    std::vector<Syntax> parts = std::move(arguments[0].arguments);
    std::move(arguments.begin() + 1, arguments.end(), std::back_inserter(parts));
    arguments = std::move(parts);
    function += " interval";
  }
  Syntax syntax = call(function, word.begin, std::move(arguments));
  for (const Syntax& clause : clauses) {
    syntax.depth = std::max(syntax.depth, clause.depth + 1);
  }
  check_depth(syntax.depth);
  syntax.clauses = std::move(clauses);
  return syntax;
}

// The standard's words between arguments become plain arguments, perhaps of another `function`.
std::vector<Syntax> Parser::arguments_of(std::string& function, std::vector<Syntax>& clauses) {
  if (function == "extract" && is("from", 1)) {
    function = "date_part";
    Syntax part = leaf(Syntax::Kind::Text);
    take();
    return list_of(std::move(part), expression());
  }
  if (function == "position") {
    const Nested nested(*this);
    Syntax part = concatenation();
    if (!accept("in")) {
      return accept(",") ? list_of(std::move(part), expression()) : list_of(std::move(part));
    }
    function = "strpos";
    return list_of(expression(), std::move(part));
  }
  if (function == "trim") {
    return arguments_of_trim(function);
  }
  // Outside SQL, a column may have such a name.
  if (is("distinct") && (is_sql() || is_name(1) || is("(", 1) || is("case", 1))) {
    clauses.push_back(call("distinct", take().begin, {}));
  } else if (is_sql()) {
    accept("all");
  }
  std::vector<Syntax> arguments;
  do {
    arguments.push_back(is("*") ? leaf(Syntax::Kind::Star) : expression());
  } while (accept(","));
  if (function == "substring" && arguments.size() == 1 && (is("from") || is("for"))) {
    arguments.push_back(accept("from") ? expression() : implied(Syntax::Kind::Number, "1"));
    if (accept("for")) {
      arguments.push_back(expression());
    }
  }
  return arguments;
}

std::vector<Syntax> Parser::arguments_of_trim(std::string& function) {
  if ((is("both") || is("leading") || is("trailing")) && peek(1).kind != Token::Kind::Symbol) {
    function = is("both") ? "trim" : is("leading") ? "ltrim" : "rtrim";
    take();
  }
  if (is("from") && peek(1).kind != Token::Kind::Symbol) {
    take();
  }
  std::vector<Syntax> arguments = expressions();
  if (arguments.size() == 1 && accept("from")) {
    arguments.insert(arguments.begin(), expression());
  }
  return arguments;
}

void Parser::add_inner_clauses(std::vector<Syntax>& clauses) {
  if (accept("order", "by")) {
    clauses.push_back(order_keys());
  }
  if (const std::size_t mark = peek().begin; accept("ignore", "nulls")) {
    clauses.push_back(call("ignore nulls", mark, {}));
  }
  accept("respect", "nulls");
}

void Parser::add_outer_clauses(std::string& function, std::vector<Syntax>& arguments,
                               std::vector<Syntax>& clauses) {
  if (is("within") && is("group", 1)) {
    if (function != "percentile_cont" && function != "mode") {
      refuse("within group, but for percentile_cont and mode");
    }
    accept("within", "group");
    for (const char* word : {"(", "order", "by"}) {
      expect(word);
    }
    arguments.insert(arguments.begin(), expression());
    accept("asc");
    expect(")");
    function = function == "mode" ? function : "quantile";
  }
  if (const std::size_t mark = peek().begin; accept("filter", "(")) {
    accept("where");
    clauses.push_back(call("filter", mark, list_of(expression())));
    expect(")");
  }
  if (is("nulls", 1)) {
    add_inner_clauses(clauses);
  }
  if (const std::size_t mark = peek().begin; accept("over")) {
    if (is("(")) {
      clauses.push_back(window());
      return;
    }
    const std::string given = name();
    const Syntax named = implied(Syntax::Kind::Text, given);
    clauses.push_back(call("over", mark, {}));
    clauses.back().clauses.push_back(call("window", named.mark, list_of(named)));
  }
}

Syntax Parser::order_keys() {
  const std::size_t mark = peek().begin;
  std::vector<Syntax> keys;
  do {
    keys.push_back(with_direction(expression()));
  } while (accept(","));
  return call("order by", mark, std::move(keys));
}

Syntax Parser::with_direction(Syntax key) {
  std::string direction = !accept("asc") && accept("desc") ? "desc" : "asc";
  if (accept("nulls") && !accept("last")) {
    expect("first");
    direction += " nulls first";
  }
  const std::size_t mark = key.mark;
  return call(direction, mark, list_of(std::move(key)));
}

Syntax Parser::window() {
  const Nested nested(*this);
  const std::size_t mark = peek().begin;
  std::vector<Syntax> parts;
  const auto starts_frame = [this] { return is("rows") || is("range") || is("groups"); };
  expect("(");
  if (is_name() && !is("by", 1) && !starts_frame()) {
    const std::size_t at = peek().begin;
    parts.push_back(call("window", at, list_of(leaf(Syntax::Kind::Text))));
  }
  if (const std::size_t at = peek().begin; accept("partition", "by")) {
    parts.push_back(call("partition by", at, expressions()));
  }
  if (accept("order", "by")) {
    parts.push_back(order_keys());
  }
  if (starts_frame()) {
    parts.push_back(frame());
  }
  expect(")");
  Syntax over = call("over", mark, std::move(parts));
  std::swap(over.arguments, over.clauses);
  return over;
}

Syntax Parser::frame() {
  if (is("groups")) {
    refuse("frames of groups", "write rows or range");
  }
  const Token& unit = take();
  const bool has_end = accept("between");
  std::vector<Syntax> edges = list_of(frame_edge());
  if (has_end) {
    expect("and");
  }
  edges.push_back(has_end ? frame_edge() : implied(Syntax::Kind::Call, "current row"));
  return call(unit.text, unit.begin, std::move(edges));
}

// "current row"; or "preceding" or "following", whose argument is the distance if that has a bound.
Syntax Parser::frame_edge() {
  const std::size_t mark = peek().begin;
  if (accept("current", "row")) {
    return call("current row", mark, {});
  }
  std::vector<Syntax> distance = accept("unbounded") ? list_of() : list_of(concatenation());
  if (!is("preceding") && !is("following")) {
    expected("preceding or following");
  }
  const std::string& side = take().text;
  return call(side, mark, std::move(distance));
}

}  // namespace quern::detail
