#include <fmt/format.h>

#include <array>

#include "columns/names.h"
#include "sql/sql_parser.h"

namespace quern::detail {
namespace {

From joining(Syntax place, From left, FromJoin join, From right) {
  join.left = std::make_shared<const From>(std::move(left));
  join.right = std::make_shared<const From>(std::move(right));
  return {std::move(place), std::move(join)};
}

}  // namespace

// A comma joins more loosely than any word.
From SqlParser::from() {
  std::size_t tables = 0;
  From left = joined(tables);
  while (is(",")) {
    Syntax place = leaf(Syntax::Kind::Keyword);
    left = joining(std::move(place), std::move(left), {}, joined(tables));
  }
  return left;
}

From SqlParser::joined(std::size_t& tables) {
  From left = table(tables);
  while (true) {
    const bool is_cross = is("cross");
    std::optional<FromJoin> join = join_words();
    if (!join) {
      return left;
    }
    Syntax place = implied(Syntax::Kind::Keyword, "join");
    From right = table(tables);
    if (!is_cross && !join->is_natural) {
      add_join_condition(*join);
    }
    left = joining(std::move(place), std::move(left), std::move(*join), std::move(right));
  }
}

std::optional<FromJoin> SqlParser::join_words() {
  constexpr auto kinds =
      std::to_array<std::pair<std::string_view, Join::Kind>>({{"inner", Join::Kind::Inner},
                                                              {"cross", Join::Kind::Inner},
                                                              {"left", Join::Kind::Left},
                                                              {"right", Join::Kind::Right},
                                                              {"full", Join::Kind::Full},
                                                              {"semi", Join::Kind::Semi},
                                                              {"anti", Join::Kind::Anti}});
  FromJoin join;
  join.is_natural = accept("natural");
  join.is_asof = accept("asof");
  if (is("left") && (is("semi", 1) || is("anti", 1))) {
    take();
  }
  const auto* const kind =
      std::ranges::find_if(kinds, [this](const auto& each) { return is(each.first); });
  if (kind != kinds.end()) {
    join.kind = kind->second;
    if (join.is_asof &&
        (is("cross") || (join.kind != Join::Kind::Inner && join.kind != Join::Kind::Left))) {
      refuse("asof " + std::string(kind->first) + " joins");
    }
    take();
    if (join.kind != Join::Kind::Inner && join.kind < Join::Kind::Semi) {
      accept("outer");
    }
  } else if (!join.is_natural && !join.is_asof && !is("join")) {
    return std::nullopt;
  }
  expect("join");
  return join;
}

void SqlParser::add_join_condition(FromJoin& join) {
  if (accept("on")) {
    join.on = expression();
  } else if (is("using") && is("(", 1)) {
    take();
    join.using_names = names_in_brackets();
  } else {
    expected("on or using");
  }
}

From SqlParser::table(std::size_t& tables) {
  const Nested nested(*this);
  if (is("(") && !starts_query(1)) {
    take();
    From inner = joined(tables);
    expect(")");
    if (is("as") || (is_name() && !is("to"))) {
      refuse("an alias for a join", "write (select * from ...) name");
    }
    return inner;
  }
  if (++tables > max_tables_in_from) {
    fail(fmt::format("there are more than the limit of {} tables in one from", max_tables_in_from));
  }
  From own{implied(Syntax::Kind::Keyword, ""), From::Named()};
  own.place.mark = peek().begin;
  if (peek().kind == Token::Kind::Text) {
    own.what = InputName{{take().text}};
  } else if (is("values") && is("(", 1)) {
    own.what = std::make_shared<const Query>(simple_query());
  } else if (accept("(")) {
    own.what = query();
    expect(")");
  } else if (!is_name()) {
    expected("a table, or a path in single quotes");
  } else if (is("(", 1)) {
    own.what = read_arguments();
  } else if (own.place = name_leaf(); is(".") || is("/")) {
    fail("a path needs single quotes, as in from 'prices.csv'");
  }
  own.alias = table_alias();
  if (is("using") && is("sample", 1)) {
    refuse("using sample");
  }
  return own;
}

InputName SqlParser::read_arguments() {
  if (!is("read") && !is("read_csv") && !is("read_csv_auto") && !is("read_parquet")) {
    refuse("the table function " + in_quotes(peek().text), "read('PATH', ...) reads any input");
  }
  take();
  take();
  if (peek().kind != Token::Kind::Text && !is("[")) {
    expected("a path in single quotes");
  }
  InputName input{literals()};
  while (accept(",")) {
    input.options.push_back(named_option());
  }
  expect(")");
  return input;
}

// With no value, it is true.
NamedOption SqlParser::named_option() {
  const std::string given = lower(name());
  NamedOption option{implied(Syntax::Kind::Name, given), {}};
  if (!accept(":", "=")) {
    accept("=");
  }
  option.values = is(",") || is(")") ? std::vector<std::string>{"true"} : literals();
  return option;
}

std::vector<std::string> SqlParser::literals() {
  const bool is_in_parentheses = accept("(");
  const bool is_list = is_in_parentheses || accept("[");
  std::vector<std::string> values;
  do {
    if (peek().kind == Token::Kind::Symbol || is_at_end()) {
      expected("a text, a number, true or false");
    }
    const bool is_word = peek().kind == Token::Kind::Word;
    values.push_back(is_word && (is("true") || is("false")) ? lower(take().text) : take().text);
  } while (is_list && accept(","));
  if (is_list) {
    expect(is_in_parentheses ? ")" : "]");
  }
  return values;
}

TableAlias SqlParser::table_alias() {
  if (!accept("as") && (!is_name() || (is("to") && peek(1).kind == Token::Kind::Text))) {
    return {};
  }
  std::string alias = name_leaf().text;
  return {std::move(alias), is("(") ? names_in_brackets() : std::vector<Syntax>()};
}

std::vector<Syntax> SqlParser::names_in_brackets() {
  std::vector<Syntax> names;
  expect("(");
  do {
    names.push_back(name_leaf());
  } while (accept(","));
  expect(")");
  return names;
}

Syntax SqlParser::name_leaf() {
  if (!is_name() || peek().text.empty()) {
    expected("a name");
  }
  return leaf(Syntax::Kind::Name);
}

}  // namespace quern::detail
