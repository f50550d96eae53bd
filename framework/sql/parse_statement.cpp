#include <fmt/format.h>

#include "columns/names.h"
#include "sql/sql_parser.h"

namespace quern::detail {

Statement SqlParser::statement() {
  if (accept("create")) {
    return create_view();
  }
  if (accept("copy")) {
    return copy();
  }
  if (accept("drop", "view")) {
    const bool is_lenient = accept("if", "exists");
    return {.kind = Statement::Kind::DropView, .place = name_leaf(), .is_lenient = is_lenient};
  }
  if (accept("describe")) {
    return {.kind = Statement::Kind::Describe,
            .query = starts_query(0) ? query() : query_or_table()};
  }
  if (accept("explain")) {
    if (is("analyze")) {
      refuse("explain analyze", setting("stats") + " reports what each phase took");
    }
    return {.kind = Statement::Kind::Explain, .query = query()};
  }
  for (const char* word : {"insert", "update", "delete", "merge", "alter", "drop", "truncate",
                           "set", "pragma", "attach", "begin", "commit", "show", "summarize",
                           "call", "prepare", "install", "load", "use"}) {
    if (is(word)) {
      refuse(word, "its statements are select, create view, copy, explain and describe");
    }
  }
  return {.query = query()};
}

Statement SqlParser::create_view() {
  Statement view{.kind = Statement::Kind::CreateView, .is_lenient = accept("or", "replace")};
  if (!accept("temp")) {
    accept("temporary");
  }
  if (!accept("view")) {
    refuse("create " + printable(lower(peek().text)),
           "write create view, or copy (QUERY) to 'PATH'");
  }
  view.place = name_leaf();
  view.view = {view.place.text, is("(") ? names_in_brackets() : std::vector<Syntax>()};
  expect("as");
  view.query = query();
  return view;
}

QueryPtr SqlParser::query_or_table() {
  std::size_t tables = 0;
  From from = table(tables);
  Syntax place = from.place;
  return std::make_shared<const Query>(Query{std::move(place), {}, select_all(std::move(from))});
}

Statement SqlParser::copy() {
  Statement copy{.kind = Statement::Kind::Copy, .query = query_or_table()};
  if (is("from")) {
    refuse("copy from", "select from the file itself");
  }
  expect("to");
  if (peek().kind != Token::Kind::Text) {
    expected("a path in single quotes");
  }
  copy.place = leaf(Syntax::Kind::Text);
  copy.path = copy.place.text;
  accept("with");
  if (accept("(")) {
    do {
      copy.options.push_back(named_option());
    } while (accept(","));
    expect(")");
  }
  return copy;
}

std::vector<Statement> parse_statements(std::string_view text, const std::string& name) {
  if (text.size() > max_sql_bytes) {
    throw Error::usage(
        fmt::format("the SQL is longer than the limit of {} MiB", max_sql_bytes >> 20),
        "put long lists of values in a file, and join it");
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  text.remove_prefix(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  SqlParser parser({std::string(text), name, true});
  std::vector<Statement> statements;
  while (!parser.is_at_end()) {
    if (!parser.accept(";")) {
      statements.push_back(parser.statement());
      if (!parser.is(";")) {
        parser.expect_end("the end of the statement");
      }
    }
  }
  return statements;
}

}  // namespace quern::detail
