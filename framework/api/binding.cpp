#include "api/binding.h"

#include <algorithm>

#include "columns/offsets.h"

namespace quern::detail {

bool any_part(const Syntax& syntax, const std::function<bool(const Syntax&)>& test) {
  return test(syntax) || std::ranges::any_of(syntax.arguments, [&](const Syntax& part) {
           return any_part(part, test);
         });
}

Aggregate bind_aggregate(Engine& engine, const Binder& binder, const Syntax& syntax) {
  const bool counts_rows = syntax.text == "count" && syntax.arguments.size() == 1 &&
                           syntax.arguments[0].kind == Syntax::Kind::Star;
  Call call = counts_rows ? Call(syntax, {}) : binder.bind_arguments(syntax);
  const auto identified = [&, operation = call.next_operation()](Aggregate aggregate) {
    aggregate.operation = operation;
    aggregate.is_users = engine.defined_names().contains(syntax.text);
    return aggregate;
  };
  // Codes such as 0700 are compared as numbers, but the least or greatest keeps its spelling.
  if ((syntax.text == "min" || syntax.text == "max") && call.size() == 1 &&
      !engine.defined_names().contains(syntax.text)) {
    if (const ExprPtr value = binder.bind(syntax.arguments[0]); value->keeps_spelling) {
      Call by_number = call.with({value, call.arguments()[0]});
      return identified(built_in_aggregates().at("arg_" + syntax.text)(by_number));
    }
  }
  return identified(engine.aggregates().at(syntax.text)(call));
}

ExprPtr bind_key(const Binder& binder, const Syntax& syntax) {
  if (syntax.kind == Syntax::Kind::Number || syntax.kind == Syntax::Kind::Text) {
    throw syntax.point_at(Error("this key is a constant, not a column",
                                "name the column; an odd name goes in double quotes"));
  }
  return binder.bind(syntax);
}

std::vector<Item> without_input_order(std::vector<Item> keys) {
  if (!keys.empty() && keys.back().syntax.kind == Syntax::Kind::Call &&
      keys.back().syntax.text == "input_order" && keys.back().syntax.arguments.empty()) {
    if (keys.back().descending) {
      throw keys.back().syntax.point_at(Error("the input's order cannot be turned around",
                                              "order by a column, such as the date"));
    }
    keys.pop_back();
  }
  return keys;
}

Selected bind_selection(const Binder& binder, const std::vector<Item>& items) {
  Selected selected;
  for (const Item& item : binder.expand_stars(items)) {
    selected.values.push_back(binder.bind(item.syntax));
    selected.schema.push_back(selected.values.back()->field(binder.name_of(item)));
  }
  const bool has_star = std::ranges::any_of(
      items, [](const Item& item) { return item.syntax.kind == Syntax::Kind::Star; });
  for (std::size_t i = 0, count = selected.values.size(); i < count; ++i) {
    const Expr& value = *selected.values[i];
    // A series function's column lies past the input's.
    const bool is_input = value.kind == Expr::Kind::Column && value.column < binder.schema.size();
    if (const auto offsets = is_input ? offsets_of(binder.schema, value.column) : std::nullopt) {
      selected.values.push_back(column_expr(binder.schema, *offsets));
      selected.schema.push_back(offsets_field(selected.schema[i].name));
    }
  }
  for (std::size_t i = 0; has_star && i < binder.schema.size(); ++i) {
    if (binder.schema[i].hidden && !is_offsets(binder.schema[i])) {
      selected.values.push_back(column_expr(binder.schema, i));
      selected.schema.push_back(binder.schema[i]);
    }
  }
  return selected;
}

WorkingColumns::WorkingColumns(const Schema& input) : schema_(input) {
  for (std::size_t i = 0; i < input.size(); ++i) {
    values_.push_back(column_expr(input, i));
  }
}

std::size_t WorkingColumns::column_for(const ExprPtr& value) {
  if (value->kind == Expr::Kind::Column) {
    return value->column;
  }
  const auto same = std::ranges::find_if(
      values_, [&](const ExprPtr& known) { return known && known->digest == value->digest; });
  if (same != values_.end()) {
    return static_cast<std::size_t>(same - values_.begin());
  }
  reserve(value->text, value->type);
  values_.back() = value;
  return values_.size() - 1;
}

std::size_t WorkingColumns::reserve(std::string name, Type type) {
  schema_.push_back({std::move(name), type, true});
  values_.emplace_back();
  return values_.size() - 1;
}

Plan WorkingColumns::compute(Plan input) const {
  if (values_.size() == input.schema().size()) {
    return input;
  }
  return project(std::move(input), {values_, schema_});
}

}  // namespace quern::detail
