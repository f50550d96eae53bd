#include "runtime/planner.h"

#include <algorithm>

#include "columns/names.h"
#include "expr/binder.h"
#include "expr/cast.h"
#include "kernels/parse_value.h"
#include "runtime/binding.h"
#include "runtime/engine.h"
#include "runtime/steps.h"

namespace quern::detail {
namespace {

bool has_aggregate(Engine& engine, const Syntax& syntax) {
  return is_aggregate(engine, syntax) ||
         std::ranges::any_of(syntax.arguments,
                             [&](const Syntax& part) { return has_aggregate(engine, part); });
}

/// Binds the selection of a grouping, whose columns are its keys and then its aggregates.
class GroupScope {
 public:
  GroupScope(Engine& engine, const Schema& input, const std::vector<Item>& keys)
      : engine_(engine), rows_(row_binder(engine, input)) {
    for (const Item& key : rows_.expand_stars(keys)) {
      grouping_.keys.push_back(key.alias.empty() ? bind_key(rows_, key.syntax)
                                                 : rows_.bind(key.syntax));
      schema_.push_back(grouping_.keys.back()->field(rows_.name_of(key)));
      sources_.push_back(key.syntax);
    }
  }

  const Grouping& grouping() const { return grouping_; }
  const Schema& schema() const { return schema_; }
  std::string name_of(const Item& item) const { return rows_.name_of(item); }

  ExprPtr bind(const Syntax& syntax) {
    Binder binder = rows_;
    binder.intercept = [this](const Syntax& part) { return find(part); };
    return binder.bind(syntax);
  }

 private:
  ExprPtr find(const Syntax& part) {
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      if (same_syntax(part, sources_[i])) {
        return column_expr(schema_, i);
      }
    }
    if (is_aggregate(engine_, part)) {
      const Aggregate& aggregate =
          grouping_.aggregates.emplace_back(bind_aggregate(engine_, rows_, part));
      const ExprPtr result = column_expr({{part.written(), aggregate.type}}, 0);
      schema_.push_back(passing_on(result, part.text, aggregate.arguments)->field(part.written()));
      sources_.push_back(part);
      return column_expr(schema_, schema_.size() - 1);
    }
    if (part.kind == Syntax::Kind::Call && engine_.series_functions().contains(part.text)) {
      return rows_.bind(part);  // which explains the mistake
    }
    const bool is_name = part.kind == Syntax::Kind::Name;
    return is_name || (part.kind == Syntax::Kind::Call && part.arguments.empty())
               ? find_key(part, is_name)
               : nullptr;
  }

  ExprPtr find_key(const Syntax& part, bool is_name) const {
    const Schema keys(schema_.begin(), schema_.begin() + std::ssize(grouping_.keys));
    if (const auto key = is_name ? find_field(keys, part.text) : std::nullopt) {
      return column_expr(schema_, *key);
    }
    ExprPtr value = rows_.bind(part);
    if (value->constant) {
      return value;
    }
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (const Expr& key = *grouping_.keys[i];
          key.kind == value->kind && key.column == value->column) {
        return column_expr(schema_, i);
      }
    }
    throw part.point_at(
        Error(in_quotes(value->text) + " is neither a key of the grouping nor inside an aggregate",
              "group by it, or use an aggregate such as first(" + printable(part.written()) + ")"));
  }

  Engine& engine_;
  Binder rows_;
  Grouping grouping_;
  Schema schema_;
  std::vector<Syntax> sources_;  // of each column
};

}  // namespace

ExprPtr plan_condition(Engine& engine, const Schema& schema, const Syntax& condition) {
  return row_binder(engine, schema).bind_condition(condition);
}

OperatorPtr plan_select(Engine& engine, OperatorPtr input, const std::vector<Item>& columns) {
  if (std::ranges::any_of(columns,
                          [&](const Item& item) { return has_aggregate(engine, item.syntax); })) {
    return plan_aggregate(engine, std::move(input), {}, columns);
  }
  Selected selected = bind_selection(row_binder(engine, input->schema()), columns);
  return project(std::move(input), std::move(selected.values), std::move(selected.schema));
}

Grouping plan_grouping(Engine& engine, const Schema& schema, const std::vector<Item>& keys,
                       const std::vector<Item>& aggregates) {
  Grouping grouping = GroupScope(engine, schema, keys).grouping();
  for (const Item& item : aggregates) {
    if (is_aggregate(engine, item.syntax)) {
      grouping.aggregates.push_back(
          bind_aggregate(engine, row_binder(engine, schema), item.syntax));
    } else if (item.syntax.kind != Syntax::Kind::Star) {
      throw item.syntax.point_at(Error("only an aggregate can be watched"));
    }
  }
  return grouping;
}

OperatorPtr plan_order(Engine& engine, OperatorPtr input, const std::vector<Item>& keys) {
  const Binder binder = row_binder(engine, input->schema());
  const std::vector<Item> visible = binder.expand_stars(parse_columns("*"));
  WorkingColumns columns(input->schema());
  SortKeys sort_keys;
  for (const Item& key : without_input_order(keys)) {
    // As in SQL, a number is a column's place, from 1.
    const auto place = static_cast<std::size_t>(
        key.syntax.kind == Syntax::Kind::Number ? parse_integer(key.syntax.text).value_or(0) : 0);
    const ExprPtr value =
        bind_key(binder, place - 1 < visible.size() ? visible[place - 1].syntax : key.syntax);
    sort_keys.push_back({columns.column_for(for_ordering(value)), key.descending});
  }
  if (sort_keys.empty()) {
    return input;
  }
  Selected same{{}, input->schema()};
  for (std::size_t i = 0; i < same.schema.size(); ++i) {
    same.values.push_back(column_expr(same.schema, i));
  }
  return project(sort(engine, columns.compute(std::move(input)), std::move(sort_keys)),
                 std::move(same.values), std::move(same.schema));
}

OperatorPtr plan_aggregate(Engine& engine, OperatorPtr input, const std::vector<Item>& keys,
                           const std::vector<Item>& columns) {
  GroupScope scope(engine, input->schema(), keys);
  Schema schema = scope.schema();
  const std::size_t key_count = schema.size();
  std::vector<ExprPtr> exprs;
  exprs.reserve(key_count);
  for (std::size_t i = 0; i < key_count; ++i) {
    exprs.push_back(column_expr(schema, i));
  }
  for (const Item& item : columns) {
    if (item.syntax.kind == Syntax::Kind::Star && key_count != 0) {
      continue;  // The keys come first anyway.
    }
    ExprPtr expr = scope.bind(item.syntax);
    const bool repeats_key = expr->kind == Expr::Kind::Column && expr->column < key_count &&
                             (item.alias.empty() || item.alias == schema[expr->column].name);
    if (!repeats_key) {
      schema.push_back(expr->field(scope.name_of(item)));
      exprs.push_back(std::move(expr));
    }
  }
  return project(group(engine, std::move(input), scope.grouping(), scope.schema()),
                 std::move(exprs), std::move(schema));
}

}  // namespace quern::detail
