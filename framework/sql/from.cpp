// Binds the tables and joins of a `from`.

#include <fmt/format.h>

#include "columns/names.h"
#include "expr/compose.h"
#include "plan/build.h"
#include "plan/joins.h"
#include "sql/query_binder.h"
#include "sql/subquery.h"

namespace quern::detail {
namespace {

// A file is called like its name up to the first dot, and a folder like itself.
std::string default_alias(const From& from) {
  if (const auto* input = std::get_if<InputName>(&from.what)) {
    std::string_view path = input->paths[0];
    path = path.substr(0, path.find_last_not_of('/') + 1);
    path.remove_prefix(path.rfind('/') + 1);
    return std::string(path.substr(0, path.find('.')));
  }
  return std::holds_alternative<From::Named>(from.what) ? from.place.text : "";
}

Names side_by_side(const Relation& left, const Relation& right) {
  Names names = left.names;
  for (Names::Entry entry : right.names.entries) {
    entry.column += left.plan.schema().size();
    names.entries.push_back(std::move(entry));
  }
  return names;
}

std::vector<const Syntax*> outermost_subqueries(const Syntax& syntax) {
  if (syntax.kind == Syntax::Kind::Subquery) {
    return {&syntax};
  }
  std::vector<const Syntax*> all;
  for (const Syntax& part : syntax.arguments) {
    std::ranges::copy(outermost_subqueries(part), std::back_inserter(all));
  }
  return all;
}

// 0 for the left, which has `width` columns, and 1 for the right.
std::size_t side_used_by(const Syntax& subquery, const Correlation& correlation, const Names& names,
                         std::size_t width) {
  std::array<bool, 2> uses = {};
  for (const ExprPtr& value : correlation.values) {
    std::ranges::for_each(columns_in(value),
                          [&](std::size_t column) { uses[column < width ? 0 : 1] = true; });
  }
  any_part(subquery, [&](const Syntax& part) {
    if (const Names::Entry* entry = names.find(part)) {
      uses[entry->column < width ? 0 : 1] = true;
    }
    return false;
  });
  if (uses[0] && uses[1]) {
    throw subquery.point_at(Error(
        "quern's SQL lacks subqueries that use both sides of an outer, semi, anti or asof join"));
  }
  return uses[1] ? 1 : 0;
}

std::vector<Syntax> common_names(const Syntax& place, const Relation& left, const Relation& right) {
  std::vector<Syntax> names;
  Syntax name = place;
  name.kind = Syntax::Kind::Name;
  for (const Names::Entry& entry : left.names.entries) {
    name.text = entry.name;
    if (!entry.is_hidden && !entry.needs_table && right.names.find(name) != nullptr) {
      names.push_back(name);
    }
  }
  return names.empty() ? throw place.point_at(
                             Error("the sides of this natural join have no column in common"))
                       : names;
}

/// A column of `using`: its entries among the names of both sides, and its values.
struct UsedColumn {
  std::array<std::size_t, 2> entries;
  std::array<ExprPtr, 2> values;
};

UsedColumn find_used(const Syntax& name, const Relation& left, const Relation& right) {
  UsedColumn used;
  for (const std::size_t side : {0U, 1U}) {
    const Relation& own = side == 0 ? left : right;
    const Names::Entry* entry = own.names.find(name);
    if (entry == nullptr) {
      throw own.names.missing(name);
    }
    used.entries[side] = static_cast<std::size_t>(entry - own.names.entries.data()) +
                         side * left.names.entries.size();
    used.values[side] = column_expr(own.plan.schema(), entry->column);
  }
  used.values[1] = on_right(left.plan, used.values[1]);
  return used;
}

// Each takes the place of the left's in a `*`, with the value of whichever side has the row.
void merge_used(Relation& joined, Join::Kind kind, const std::vector<UsedColumn>& columns) {
  Selected all = all_columns(joined.plan.schema());
  std::map<std::size_t, Names::Entry, std::greater<>> merged;
  for (const UsedColumn& used : columns) {
    Names::Entry entry = joined.names.entries[used.entries[0]];
    joined.names.entries[used.entries[1]].needs_table = true;
    if (kind == Join::Kind::Right || kind == Join::Kind::Full) {
      joined.names.entries[used.entries[0]].needs_table = true;
      all.values.push_back(kind == Join::Kind::Right
                               ? used.values[1]
                               : applied("coalesce", {used.values[0], used.values[1]}));
      all.schema.push_back(all.values.back()->field(entry.name));
      merged[used.entries[0]] = {"", entry.name, all.values.size() - 1};
    }
  }
  for (const auto& [place, entry] : merged) {
    joined.names.entries.insert(joined.names.entries.begin() + static_cast<std::ptrdiff_t>(place),
                                entry);
  }
  joined.plan = merged.empty() ? joined.plan : project(joined.plan, std::move(all));
}

}  // namespace

Plan renamed(const Plan& plan, const std::vector<Syntax>& names) {
  Selected all = all_columns(plan.schema());
  auto field = all.schema.begin();
  for (const Syntax& name : names) {
    field = std::find_if(field, all.schema.end(), [](const Field& each) { return !each.hidden; });
    if (field == all.schema.end()) {
      throw name.point_at(Error("there are more names than columns"));
    }
    (field++)->name = name.text;
  }
  return names.empty() ? plan : project(plan, std::move(all));
}

Plan QueryBinder::named_table(const Syntax& name) {
  const std::string key = lower(name.text);
  std::vector<std::string> known = state_.catalog.table_names();
  for (const QueryBinder* binder = this; binder != nullptr; binder = binder->parent_) {
    if (const auto found = binder->common_tables_.find(key);
        found != binder->common_tables_.end()) {
      return found->second;
    }
  }
  if (const auto view = views_.find(key); view != views_.end()) {
    return of_view(*view->second);
  }
  if (const std::optional<Plan> table = state_.catalog.table(name.text)) {
    return *table;
  }
  const auto add_names = [&](const auto& by_name) {
    std::ranges::transform(by_name, std::back_inserter(known),
                           [](const auto& each) { return each.first; });
  };
  for (const QueryBinder* binder = this; binder != nullptr; binder = binder->parent_) {
    add_names(binder->common_tables_);
  }
  add_names(views_);
  const std::string suggestion = suggest(name.text, known);
  throw name.point_at(Error(
      "there is no table " + in_quotes(name.text),
      suggestion.empty() ? "a path goes in single quotes, as in from 'prices.csv'" : suggestion));
}

Relation QueryBinder::bind(const From& from) {
  if (const auto* join = std::get_if<FromJoin>(&from.what)) {
    Relation joined = bind_join(from.place, *join);
    expect_modest(joined.plan, from.place);
    return joined;
  }
  const auto* input = std::get_if<InputName>(&from.what);
  const auto* query = std::get_if<QueryPtr>(&from.what);
  const Plan plan = renamed(input != nullptr   ? state_.catalog.input(*input)
                            : query != nullptr ? bind(**query)
                                               : named_table(from.place),
                            from.alias.columns);
  return {plan,
          Names(plan.schema(), from.alias.name.empty() ? default_alias(from) : from.alias.name)};
}

// Each subquery becomes a column of the side whose columns it uses.
void QueryBinder::compute_beside(const Syntax& on, Relation& left, Relation& right) {
  const std::size_t width = left.plan.schema().size();
  const Names names = side_by_side(left, right);
  Scope both(state_.engine, detail::join(left.plan, right.plan, {}), names, this);
  std::array<Scope, 2> sides = {Scope(state_.engine, left.plan, left.names, this),
                                Scope(state_.engine, right.plan, right.names, this)};
  std::array selected = {all_columns(left.plan.schema()), all_columns(right.plan.schema())};
  std::vector<std::tuple<const Syntax*, std::size_t, std::size_t>> columns;
  for (const Syntax* subquery : outermost_subqueries(on)) {
    Outer outer{both};
    const Plan plan = without_hidden(within(*this, &outer).bind(*subquery->query));
    const std::size_t side = side_used_by(*subquery, outer.correlation, names, width);
    for (ExprPtr& value : outer.correlation.values) {
      value = moved(value, [&](std::size_t column) { return column - side * width; });
    }
    const ExprPtr value = Subquery(*subquery, plan, outer.correlation, sides[side]).value();
    expect_modest(sides[side].rows().plan(), *subquery);
    columns.emplace_back(subquery, side, selected[side].values.size());
    selected[side].values.push_back(value);
    selected[side].schema.push_back(value->field(subquery->in_short()));
  }
  left.plan = project(sides[0].rows().plan(), selected[0]);
  right.plan = project(sides[1].rows().plan(), selected[1]);
  for (const auto& [subquery, side, column] : columns) {
    const ExprPtr value = column_expr(selected[side].schema, column);
    computed_[place_of_call(*subquery)] = side == 0 ? value : on_right(left.plan, value);
  }
}

std::vector<ExprPtr> QueryBinder::bind_on(const FromJoin& join, Relation& left, Relation& right) {
  if (!outermost_subqueries(*join.on).empty()) {
    compute_beside(*join.on, left, right);
  }
  const Names names = side_by_side(left, right);
  Scope both(state_.engine, detail::join(left.plan, right.plan, {}), names, this);
  return conjuncts(as_condition(*join.on, both.bind(*join.on)));
}

Relation QueryBinder::bind_join(const Syntax& place, const FromJoin& join) {
  Relation left = bind(*join.left);
  Relation right = bind(*join.right);
  const bool is_inner = join.kind == Join::Kind::Inner && !join.is_asof;
  std::vector<ExprPtr> conditions =
      join.on && !is_inner ? bind_on(join, left, right) : std::vector<ExprPtr>();
  const Names names = side_by_side(left, right);
  std::vector<UsedColumn> used;
  const std::vector<Syntax> used_names =
      join.is_natural ? common_names(place, left, right) : join.using_names;
  for (const Syntax& name : used_names) {
    const std::array values = used.emplace_back(find_used(name, left, right)).values;
    Call checked(name, {values[0], values[1]});
    checked.unify();  // whose mistakes point at the name
    conditions.push_back(
        applied(join.is_asof && &name == &used_names.back() ? ">=" : "=", {values[0], values[1]}));
  }
  Relation joined{
      join.is_asof ? asof_join_on(place, left.plan, right.plan, join.kind, conditions)
      : is_inner ? detail::join(left.plan, right.plan, {.conditions = conditions, .is_free = true})
                 : join_on(left.plan, right.plan, {.kind = join.kind, .is_free = true}, conditions),
      join.kind < Join::Kind::Semi ? names : left.names};
  if (join.on && is_inner) {
    Scope scope(state_.engine, joined.plan, names, this);
    scope.keep_where(*join.on);
    joined.plan = first_columns(scope.rows().plan(), joined.plan.schema().size());
  }
  if (join.kind < Join::Kind::Semi) {
    merge_used(joined, join.kind, used);
  }
  return joined;
}

}  // namespace quern::detail
