#include <algorithm>

#include "api/bind_steps.h"
#include "columns/names.h"
#include "expr/binder.h"
#include "expr/cast.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

/// Binds the selection of a grouping, whose columns are its keys and then its aggregates.
class GroupScope {
 public:
  GroupScope(Engine& engine, const Schema& input, const std::vector<Item>& keys)
      : engine_(engine), rows_(engine.row_binder(input)) {
    for (const Item& key : rows_.expand_stars(keys)) {
      grouping_.keys.push_back(key.alias.empty() ? bind_key(rows_, key.syntax)
                                                 : rows_.bind(key.syntax));
      schema_.push_back(grouping_.keys.back()->field(rows_.name_of(key)));
      written_keys_.push_back(key.syntax);
    }
  }

  const Grouping& grouping() const { return grouping_; }
  const Schema& schema() const { return schema_; }
  std::string name_of(const Item& item) const { return rows_.name_of(item); }

  // It is bound to the input's columns, which the keys and aggregates follow. Then each part that
  // computes a key gives way to that key.
  ExprPtr bind(const Syntax& syntax) {
    Binder binder = rows_;
    binder.intercept = [this](const Syntax& part) { return find(part); };
    return rewrite(binder.bind(syntax),
                   [&](const ExprPtr& part) { return in_groups(part, syntax); });
  }

 private:
  ExprPtr after_input(std::size_t column) {
    wide_.insert(wide_.end(),
                 schema_.begin() + static_cast<std::ptrdiff_t>(wide_.size() - rows_.schema.size()),
                 schema_.end());
    return column_expr(wide_, rows_.schema.size() + column);
  }

  ExprPtr find(const Syntax& part) {
    // A key's alias may hide a column, as in "year(date) as date", but not from the key itself.
    for (std::size_t i = 0; i < written_keys_.size(); ++i) {
      if (same_syntax(part, written_keys_[i])) {
        return after_input(i);
      }
    }
    if (engine_.is_aggregate(part)) {
      return after_input(add_aggregate(part));
    }
    if (part.kind == Syntax::Kind::Name) {
      const Schema keys(schema_.begin(), schema_.begin() + std::ssize(grouping_.keys));
      const auto key = find_field(keys, part.text);
      return key ? after_input(*key) : nullptr;
    }
    return engine_.is_series_function(part) ? rows_.bind(part)
                                            : nullptr;  // which explains the mistake
  }

  std::size_t add_aggregate(const Syntax& call) {
    std::vector<Aggregate>& all = grouping_.aggregates;
    Aggregate aggregate = bind_aggregate(engine_, rows_, call);
    const auto same = std::ranges::find_if(
        all, [&](const Aggregate& known) { return is_same_call(known, aggregate); });
    if (same != all.end()) {
      return grouping_.keys.size() + static_cast<std::size_t>(same - all.begin());
    }
    const ExprPtr result = column_expr({{call.written(), aggregate.type}}, 0);
    schema_.push_back(passing_on(result, call.text, aggregate.arguments)->field(call.written()));
    all.push_back(std::move(aggregate));
    return schema_.size() - 1;
  }

  ExprPtr in_groups(const ExprPtr& part, const Syntax& whole) const {
    const auto column = [&](std::size_t index) {
      const ExprPtr value = column_expr(schema_, index);
      return part->meant == Type::Null ? as_plain_text(value) : value;
    };
    const bool is_column = part->kind == Expr::Kind::Column;
    if (is_column && part->column >= rows_.schema.size()) {
      return column(part->column - rows_.schema.size());
    }
    if (const auto key = std::ranges::find(grouping_.keys, part->digest, &Expr::digest);
        key != grouping_.keys.end() && !part->constant) {
      return column(static_cast<std::size_t>(key - grouping_.keys.begin()));
    }
    if (is_column) {
      const Syntax* found = first_use(whole, part->column);
      const Syntax& name = found != nullptr ? *found : whole;
      throw name.point_at(Error(
          in_quotes(part->text) + " is neither a key of the grouping nor inside an aggregate",
          "group by it, or use an aggregate such as first(" + printable(name.written()) + ")"));
    }
    return nullptr;
  }

  // Outside aggregates.
  const Syntax* first_use(const Syntax& syntax, std::size_t column) const {
    if (syntax.kind == Syntax::Kind::Name) {
      return find_field(rows_.schema, syntax.text) == column ? &syntax : nullptr;
    }
    for (const Syntax& part : syntax.arguments) {
      if (const Syntax* use = engine_.is_aggregate(part) ? nullptr : first_use(part, column)) {
        return use;
      }
    }
    return nullptr;
  }

  Engine& engine_;
  Binder rows_;
  Grouping grouping_;
  Schema schema_;
  Schema wide_ = rows_.schema;  // and then `schema_`
  std::vector<Syntax> written_keys_;
};

}  // namespace

bool has_aggregate(Engine& engine, const std::vector<Item>& columns) {
  return std::ranges::any_of(columns, [&](const Item& item) {
    return any_part(item.syntax, [&](const Syntax& part) { return engine.is_aggregate(part); });
  });
}

Plan bind_select(Engine& engine, Plan input, const std::vector<Item>& columns) {
  if (has_aggregate(engine, columns)) {
    return bind_groups(engine, std::move(input), {}, columns);
  }
  Selected selected = bind_selection(engine.row_binder(input.schema()), columns);
  return project(std::move(input), std::move(selected));
}

Grouping bind_grouping(Engine& engine, const Schema& schema, const std::vector<Item>& keys,
                       const std::vector<Item>& aggregates) {
  Grouping grouping = GroupScope(engine, schema, keys).grouping();
  for (const Item& item : aggregates) {
    if (engine.is_aggregate(item.syntax)) {
      grouping.aggregates.push_back(bind_aggregate(engine, engine.row_binder(schema), item.syntax));
    } else if (item.syntax.kind != Syntax::Kind::Star) {
      throw item.syntax.point_at(Error("only an aggregate can be watched"));
    }
  }
  return grouping;
}

Plan bind_order(Engine& engine, Plan input, const std::vector<Item>& keys) {
  const Binder binder = engine.row_binder(input.schema());
  const std::vector<Item> visible = binder.expand_stars(parse_columns("*"));
  WorkingColumns columns(input.schema());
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
  Selected same = all_columns(input.schema());
  return project(passing(columns.compute(std::move(input)), Sort{std::move(sort_keys)}),
                 std::move(same));
}

Plan bind_groups(Engine& engine, Plan input, const std::vector<Item>& keys,
                 const std::vector<Item>& columns) {
  GroupScope scope(engine, input.schema(), keys);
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
  return project(Plan(Aggregation{scope.grouping()}, {std::move(input)}, scope.schema()),
                 {std::move(exprs), std::move(schema)});
}

}  // namespace quern::detail
