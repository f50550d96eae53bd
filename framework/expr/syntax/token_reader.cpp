#include "expr/syntax/token_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "columns/names.h"

namespace quern::detail {
namespace {

/// SQL that quern lacks, by the token at which it shows.
struct Lacking {
  std::string_view token;
  std::string_view feature;
  std::string_view instead = {};
};

constexpr auto lacking = std::to_array<Lacking>({
    {"collate", "collate", "text compares by its bytes; lower(x) ignores case"},
    {"similar", "similar to", "write regexp_matches(x, 'pattern')"},
    {"glob", "glob", "write like, or regexp_matches(x, 'pattern')"},
    {"~", "the operator ~", "write regexp_matches(x, 'pattern')"},
    {"^", "the operator ^", "write power(x, y)"},
    {"&", "operators on bits"},
    {"|", "operators on bits"},
    {"[", "lists and subscripts"},
    {"{", "structs"},
    {"?", "parameters"},
    {"$", "parameters and dollar quotes"},
    {"`", "names in backticks", "a name goes in double quotes"},
    {"isnull", "isnull", "write is null"},
    {"notnull", "notnull", "write is not null"},
    {"lateral", "lateral joins", "a subquery in select or where may use the row's columns"},
    {"positional", "positional joins"},
    {"pivot", "pivot", "write an aggregate with filter (where ...) for each column"},
    {"unpivot", "unpivot", "write a union all"},
    {"tablesample", "tablesample"},
    {"sample", "using sample"},
    {"into", "select into", "write copy (QUERY) to 'PATH'"},
    {"exclude", "exclude in a frame"},
});

}  // namespace

TokenReader::TokenReader(Script script)
    : source_(std::make_shared<const Script>(std::move(script))),
      tokens_(tokenize(*source_)),
      closings_(tokens_.size()) {
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    if (is("(", i)) {
      open.push_back(i);
    } else if (is(")", i) && !open.empty()) {
      closings_[open.back()] = i;
      open.pop_back();
    }
  }
}

const Token& TokenReader::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

bool TokenReader::is(std::string_view word, std::size_t ahead) const {
  const Token& token = peek(ahead);
  return (token.kind == Token::Kind::Word || token.kind == Token::Kind::Symbol) &&
         equal_ignoring_case(token.text, word);
}

bool TokenReader::accept(std::string_view word) {
  const bool found = is(word);
  next_ += found ? 1 : 0;
  return found;
}

bool TokenReader::accept(std::string_view first, std::string_view second) {
  const bool found = is(first) && is(second, 1);
  next_ += found ? 2 : 0;
  return found;
}

void TokenReader::expect(std::string_view word) {
  if (!accept(word)) {
    expected(in_quotes(word));
  }
}

void TokenReader::expect_end(std::string_view alternative) const {
  if (!is_at_end()) {
    expected(alternative);
  }
}

bool TokenReader::is_name(std::size_t ahead) const {
  const Token& token = peek(ahead);
  return token.kind == Token::Kind::QuotedName ||
         (token.kind == Token::Kind::Word &&
          !(is_sql() ? is_sql_keyword(token.text) : is_keyword(token.text)));
}

std::string TokenReader::name() {
  if ((peek().kind != Token::Kind::Word && peek().kind != Token::Kind::QuotedName) ||
      peek().text.empty()) {
    expected("a name");
  }
  return take().text;
}

std::size_t TokenReader::closing(std::size_t ahead) const {
  const std::size_t at = closings_[std::min(next_ + ahead, tokens_.size() - 1)];
  return at == 0 ? 0 : at - next_;
}

void TokenReader::fail(std::string_view cause, std::string_view hint) const {
  throw point_into(Error::usage(cause, hint), *source_, peek().begin);
}

void TokenReader::refuse(std::string_view feature, std::string_view instead) const {
  fail(fmt::format("quern's SQL lacks {}", feature), instead);
}

std::string TokenReader::likely_slip() const {
  if (next_ == 0) {
    return "";
  }
  const Token& before = tokens_[next_ - 1];
  if (is_sql()) {
    const std::vector<std::string> clauses = {"select", "from",  "where", "group",   "having",
                                              "order",  "limit", "join",  "qualify", "union"};
    const auto meant = [&](const Token& token) {
      return token.kind != Token::Kind::Word || is_sql_keyword(token.text)
                 ? ""
                 : suggest(lower(token.text), clauses);
    };
    return meant(peek()).empty() ? meant(before) : meant(peek());
  }
  if (peek().kind != Token::Kind::Word) {
    return "";
  }
  if (equal_ignoring_case(before.text, "distinct")) {
    return setting("group_by") + " gives the distinct keys";
  }
  return before.kind == Token::Kind::Word && !is_keyword(before.text)
             ? "a name with spaces needs double quotes, as in \"Adj Close\""
             : "";
}

void TokenReader::expected(std::string_view what) const {
  for (const Lacking& each : lacking) {
    if (is(each.token)) {
      refuse(each.feature, each.instead);
    }
  }
  fail(fmt::format("expected {}, not {}", what, is_at_end() ? "the end" : in_quotes(peek().text)),
       likely_slip());
}

Syntax TokenReader::leaf(Syntax::Kind kind) {
  const Token& token = take();
  return {kind,        kind == Syntax::Kind::Keyword ? lower(token.text) : token.text,
          {},          source_,
          token.begin, token.end,
          token.begin};
}

Syntax TokenReader::implied(Syntax::Kind kind, std::string text) const {
  const std::size_t at = next_ == 0 ? 0 : last_end();
  return {kind, std::move(text), {}, source_, at, at, next_ == 0 ? 0 : tokens_[next_ - 1].begin};
}

Syntax TokenReader::call(std::string_view function, std::size_t mark,
                         std::vector<Syntax> arguments) const {
  Syntax syntax{
      Syntax::Kind::Call, lower(function), std::move(arguments), source_, mark, last_end(), mark};
  for (const Syntax& argument : syntax.arguments) {
    syntax.begin = std::min(syntax.begin, argument.begin);
    syntax.depth = std::max(syntax.depth, argument.depth + 1);
  }
  check_depth(syntax.depth);
  return syntax;
}

void TokenReader::check_depth(std::size_t depth) const {
  if (depth > max_expression_depth) {
    fail(fmt::format("the {} is nested deeper than the limit of {}",
                     is_sql() ? "query" : "expression", max_expression_depth));
  }
}

TokenReader::Nested::Nested(TokenReader& reader, std::size_t levels)
    : reader_(reader), levels_(levels) {
  reader_.check_depth(reader_.nesting_ + levels);
  reader_.nesting_ += levels;
}

}  // namespace quern::detail
