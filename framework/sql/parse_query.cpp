#include <fmt/format.h>

#include <algorithm>

#include "columns/names.h"
#include "sql/sql_parser.h"

namespace quern::detail {
namespace {

/// How many levels of an expression a query counts for.
constexpr std::size_t query_depth = 3;

}  // namespace

Select SqlParser::select_all(From from) const {
  return {{.groups = SelectBlock::Groups::IfAggregated,
           .columns = {{implied(Syntax::Kind::Star, "*"), ""}},
           .is_of_steps = false},
          std::move(from)};
}

// An order and a limit belong to a plain select, and go around anything else.
QueryPtr SqlParser::query() {
  const Nested nested(*this, query_depth);
  std::vector<CommonTable> with = accept("with") ? common_tables() : std::vector<CommonTable>();
  const bool is_in_brackets = is("(");
  Query own = set_operations({"union", "except"}, &SqlParser::intersection);
  const bool has_more = is("order") || is("limit") || is("offset") || is("fetch");
  const auto* plain = std::get_if<Select>(&own.body);
  const bool is_closed =
      plain == nullptr ||
      (is_in_brackets && (plain->limit || plain->offset || !plain->block.order.empty()));
  if ((has_more && is_closed) || (!with.empty() && !own.with.empty())) {
    const Syntax place = own.place;
    own = {place, {}, select_all({place, std::make_shared<const Query>(std::move(own))})};
  }
  if (has_more) {
    add_order_and_limit(std::get<Select>(own.body));
  }
  if (!with.empty()) {
    own.with = std::move(with);
  }
  return std::make_shared<const Query>(std::move(own));
}

std::vector<CommonTable> SqlParser::common_tables() {
  if (is("recursive")) {
    refuse("with recursive");
  }
  std::vector<CommonTable> tables;
  do {
    CommonTable& table = tables.emplace_back(CommonTable{name_leaf(), {}, nullptr});
    table.alias = {table.place.text, is("(") ? names_in_brackets() : std::vector<Syntax>()};
    expect("as");
    if (!accept("materialized")) {
      accept("not", "materialized");
    }
    expect("(");
    table.query = query();
    expect(")");
  } while (accept(","));
  return tables;
}

Query SqlParser::intersection() { return set_operations({"intersect"}, &SqlParser::simple_query); }

// A chain of one kind of union is one operation, so that a long one is not a deep one.
Query SqlParser::set_operations(std::initializer_list<std::string_view> words,
                                Query (SqlParser::*side)()) {
  Query left = (this->*side)();
  bool is_chain = false;
  for (std::size_t depth = 0; std::ranges::any_of(words, [this](auto word) { return is(word); });
       is_chain = true) {
    Syntax place = leaf(Syntax::Kind::Keyword);
    const bool keeps_repeats = accept("all");
    if (!keeps_repeats) {
      accept("distinct");
    }
    if (is("by")) {
      refuse("union by name", "select the columns in the same order");
    }
    const auto* chain = is_chain ? &std::get<SetOperation>(left.body) : nullptr;
    if (chain == nullptr || place.text != "union" || chain->place.text != "union" ||
        chain->keeps_repeats != keeps_repeats) {
      check_depth(depth += query_depth);
      left = {place,
              {},
              SetOperation{place, keeps_repeats, {std::make_shared<const Query>(std::move(left))}}};
    }
    const Nested nested(*this, depth);
    std::get<SetOperation>(left.body).sides.push_back(
        std::make_shared<const Query>((this->*side)()));
  }
  return left;
}

Query SqlParser::simple_query() {
  if (accept("(")) {
    Query inner = *query();
    expect(")");
    return inner;
  }
  if (!is("select") && !is("from") && !is("values")) {
    expected("select");
  }
  const bool is_values = is("values");
  const bool starts_with_from = is("from");
  Syntax place = leaf(Syntax::Kind::Keyword);
  if (is_values) {
    Values values;
    do {
      expect("(");
      values.rows.push_back(expressions());
      expect(")");
    } while (accept(","));
    return {std::move(place), {}, std::move(values)};
  }
  if (!starts_with_from) {
    return {std::move(place), {}, select()};
  }
  Select all = select_all(from());
  if (accept("select")) {
    add_selected(all.block);
  }
  add_clauses(all.block);
  return {std::move(place), {}, std::move(all)};
}

Select SqlParser::select() {
  Select own{{.groups = SelectBlock::Groups::IfAggregated, .is_of_steps = false}};
  add_selected(own.block);
  if (accept("from")) {
    own.from = from();
  }
  add_clauses(own.block);
  return own;
}

void SqlParser::add_selected(SelectBlock& block) {
  if (accept("distinct", "on")) {
    expect("(");
    std::ranges::transform(expressions(), std::back_inserter(block.distinct_on),
                           [](const Syntax& key) {
                             return Item{key, ""};
                           });
    expect(")");
  } else if (!accept("all")) {
    block.is_distinct = accept("distinct");
  }
  if (is("top") && peek(1).kind == Token::Kind::Number) {
    refuse("top", "end the query with limit");
  }
  block.columns.clear();
  do {
    block.columns.push_back(selected());
  } while (accept(",") && !is("from"));
}

void SqlParser::add_clauses(SelectBlock& block) {
  if (accept("where")) {
    block.where = expression();
  }
  if (accept("group")) {
    expect("by");
    add_group_by(block);
  }
  if (accept("having")) {
    block.having = expression();
  }
  while ((is("window") && block.windows.empty()) || (is("qualify") && !block.qualify)) {
    if (accept("qualify")) {
      block.qualify = expression();
      continue;
    }
    take();
    do {
      check_depth(block.windows.size());
      std::string alias = name();
      expect("as");
      block.windows.push_back({window(), std::move(alias)});
    } while (accept(","));
  }
}

// The sets are all ways to take one from each element.
void SqlParser::add_group_by(SelectBlock& block) {
  block.groups = accept("all") ? SelectBlock::Groups::ByAll : SelectBlock::Groups::Yes;
  if (block.groups == SelectBlock::Groups::ByAll) {
    return;
  }
  Sets sets = {{}};
  do {
    const Sets element = grouping_element(block);
    if (sets.size() * element.size() > max_grouping_sets) {
      fail(fmt::format("there are more than the limit of {} grouping sets", max_grouping_sets));
    }
    for (const std::vector<std::size_t>& set : std::exchange(sets, {})) {
      for (const std::vector<std::size_t>& more : element) {
        sets.push_back(set);
        sets.back().insert(sets.back().end(), more.begin(), more.end());
      }
    }
  } while (accept(","));
  block.sets = sets.size() > 1 ? sets : Sets();
  if (is("with")) {
    refuse("with rollup", "write group by rollup (a, b)");
  }
}

SqlParser::Sets SqlParser::grouping_element(SelectBlock& block) {
  const Nested nested(*this);
  const bool is_cube = is("cube");
  Sets sets;
  if (accept("grouping", "sets")) {
    expect("(");
    do {
      std::ranges::move(grouping_element(block), std::back_inserter(sets));
    } while (sets.size() <= max_grouping_sets && accept(","));
  } else if (accept("rollup", "(") || accept("cube", "(")) {
    sets = {{}};
    do {
      const std::vector<std::size_t> more = grouping_keys(block);
      Sets longer = is_cube ? sets : Sets{sets.front()};
      std::ranges::for_each(longer,
                            [&](auto& set) { set.insert(set.end(), more.begin(), more.end()); });
      sets.insert(sets.begin(), longer.begin(), longer.end());
    } while (sets.size() <= max_grouping_sets && accept(","));
  } else {
    return {grouping_keys(block)};
  }
  if (sets.size() <= max_grouping_sets) {
    expect(")");
  }
  return sets;
}

// One key, or any number in brackets.
std::vector<std::size_t> SqlParser::grouping_keys(SelectBlock& block) {
  if (accept("(", ")")) {
    return {};
  }
  Syntax keys = expression();
  std::vector<std::size_t> places;
  for (Syntax& key : keys.is_call("row") ? std::move(keys.arguments) : list_of(std::move(keys))) {
    places.push_back(block.keys.size());
    block.keys.push_back({std::move(key), ""});
  }
  if (block.keys.size() > max_grouping_sets) {
    fail(fmt::format("there are more than the limit of {} keys", max_grouping_sets));
  }
  return places;
}

void SqlParser::add_order_and_limit(Select& select) {
  if (accept("order")) {
    expect("by");
    const std::size_t mark = peek().begin;
    const Syntax keys =
        is("all") ? call("order by", mark, list_of(with_direction(leaf(Syntax::Kind::Star))))
                  : order_keys();
    select.block.order = keys_of(&keys);
  }
  const auto accept_rows = [this] { return accept("rows") || accept("row"); };
  for (bool has_limit = false; true;) {
    if (!select.offset && accept("offset")) {
      select.offset = expression();
      accept_rows();
    } else if (!has_limit && accept("limit")) {
      has_limit = true;
      select.limit = accept("all") ? std::nullopt : std::optional(expression());
    } else if (!has_limit && (accept("fetch", "first") || accept("fetch", "next"))) {
      has_limit = true;
      select.limit = is("row") || is("rows") ? implied(Syntax::Kind::Number, "1") : expression();
      accept_rows();
      if (is("with")) {
        refuse("with ties", "write qualify rank() over (order by ...) <= N");
      }
      expect("only");
    } else {
      return;
    }
  }
}

}  // namespace quern::detail
