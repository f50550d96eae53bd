#include "api/bind/steps.h"

#include "api/bind/groups.h"
#include "api/bind/windows.h"
#include "plan/build.h"

namespace quern::detail {

Over parse_over(std::string_view keys, std::string_view along) {
  return {keys.empty() ? std::vector<Item>() : parse_columns(keys),
          along.empty() ? std::vector<Item>() : parse_order(along)};
}

Plan bind_order(Engine& engine, const Plan& input, std::vector<Item> keys) {
  return keys.empty()
             ? input
             : bind_block(engine, input, {.columns = parse_columns("*"), .order = std::move(keys)});
}

Grouping bind_grouping(Engine& engine, const Plan& input, const std::vector<Item>& keys,
                       const std::vector<Item>& aggregates) {
  const Names names(input.schema());
  Scope scope(engine, input, names, nullptr);
  Grouping grouping{bind_groups(scope, {.keys = keys}, {}).keys, {}};
  for (const Item& item : aggregates) {
    if (is_plain_aggregate(engine, item.syntax)) {
      grouping.aggregates.push_back(bind_aggregate(scope, item.syntax));
    } else if (item.syntax.kind != Syntax::Kind::Star) {
      throw item.syntax.point_at(Error("only an aggregate can be watched"));
    }
  }
  return grouping;
}

// The function sees the visible columns. Keys that are none of those follow them.
Plan bind_reduce(Engine& engine, const Plan& input, const Over& over, Schema results,
                 ReduceFunction function) {
  const Names names(input.schema());
  Scope scope(engine, input, names, nullptr);
  SeriesOrder order = bind_series_order(scope, over);
  const Plan& rows = scope.rows().plan();
  Selected selected;
  for (const Names::Entry& entry : names.entries) {
    if (!entry.is_hidden) {
      selected.values.push_back(column_expr(rows.schema(), entry.column));
      selected.schema.push_back(rows.schema()[entry.column]);
    }
  }
  const std::size_t width = selected.values.size();
  const auto move_key = [&](SortKey& key, const std::string& name) {
    const ExprPtr value = column_expr(rows.schema(), key.column);
    key.column = static_cast<std::size_t>(
        std::ranges::find(selected.values, value->digest, &Expr::digest) - selected.values.begin());
    if (key.column == selected.values.size() || selected.schema[key.column].name != name) {
      key.column = selected.values.size();
      selected.values.push_back(value);
      selected.schema.push_back(value->field(name));
    }
  };
  for (std::size_t i = 0; i < order.keys.size(); ++i) {
    move_key(order.keys[i], scope.name_of(over.keys[i]));
  }
  for (SortKey& key : order.along) {
    move_key(key, rows.schema()[key.column].name);
  }
  return reduce(project(rows, std::move(selected)),
                {width, std::move(order), std::move(results), std::move(function)});
}

}  // namespace quern::detail
