#include "plan/build.h"

#include <numeric>

#include "expr/compose.h"
#include "plan/working_columns.h"

namespace quern::detail {
namespace {

Schema keys_then(const Schema& input, const SortKeys& keys, const Schema& results) {
  Schema schema;
  for (const SortKey& key : keys) {
    schema.push_back(column_expr(input, key.column)->field(input[key.column].name));
  }
  for (const Field& field : results) {
    if (find_field(schema, field.name)) {
      throw Error("a reduce has two output columns called " + in_quotes(field.name),
                  "its keys come first by themselves, so leave them out of its schema");
    }
    schema.push_back(field);
  }
  return schema;
}

}  // namespace

Plan read_plan(std::shared_ptr<Source> source) {
  const Schema schema = source->schema();
  auto traits = std::make_shared<const SourceTraits>(source->traits());
  return {Read{std::move(source), std::move(traits)}, {}, schema};
}

Plan passing(Plan input, PlanStep step) {
  const Plan kept = input;
  return {std::move(step), {std::move(input)}, kept.schema()};
}

Plan filter(Plan input, const ExprPtr& condition) {
  return passing(std::move(input), Filter{conjuncts(condition)});
}

Plan counted_filter(Plan input, ExprPtr condition, std::string reason) {
  return passing(std::move(input), Filter{{std::move(condition)}, std::move(reason)});
}

Plan project(Plan input, Selected selected) {
  return {Project{std::move(selected.values)}, {std::move(input)}, selected.schema};
}

Plan without_hidden(Plan input) {
  Selected visible;
  for (std::size_t i = 0; i < input.schema().size(); ++i) {
    if (!input.schema()[i].hidden) {
      visible.values.push_back(column_expr(input.schema(), i));
      visible.schema.push_back(input.schema()[i]);
    }
  }
  return visible.schema.size() == input.schema().size()
             ? input
             : project(std::move(input), std::move(visible));
}

Plan pick(Plan input, const std::vector<std::size_t>& columns) {
  Selected picked;
  for (const std::size_t column : columns) {
    picked.values.push_back(column_expr(input.schema(), column));
    picked.schema.push_back(input.schema()[column]);
  }
  return project(std::move(input), std::move(picked));
}

Plan first_columns(Plan input, std::size_t count) {
  std::vector<std::size_t> columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return count == input.schema().size() ? input : pick(std::move(input), columns);
}

Plan aggregation(Plan input, Grouping grouping, const std::vector<std::string>& names) {
  Schema schema;
  for (const ExprPtr& key : grouping.keys) {
    schema.push_back(key->field(key->text));
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    schema.push_back({names[i], grouping.aggregates[i].type});
  }
  return {Aggregation{std::move(grouping)}, {std::move(input)}, schema};
}

// It leaves room for the keys that a correlated subquery adds.
std::vector<ExprPtr> as_key(std::vector<ExprPtr> values) {
  constexpr std::size_t most = KeyTable::max_columns / 2;
  if (values.size() > most) {
    const std::vector<ExprPtr> rest(values.begin() + most - 1, values.end());
    values.resize(most);
    values.back() = packed(rest, leading_keys(rest.size()));
  }
  return values;
}

// The columns that the key holds only packed are the same in all rows of a group.
Plan distinct_rows(Plan input) {
  const Schema schema = input.schema();
  const std::vector<ExprPtr> values = all_columns(schema).values;
  Grouping grouping{as_key(values), {}};
  const std::size_t keys = grouping.keys.size();
  std::vector<std::string> names;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool is_key = i < keys && grouping.keys[i] == values[i];
    places.push_back(is_key ? i : keys + names.size());
    if (!is_key) {
      grouping.aggregates.push_back(aggregate_of("max", {values[i]}));
      names.push_back(schema[i].name);
    }
  }
  const Plan groups = aggregation(std::move(input), std::move(grouping), names);
  Selected selected{{}, schema};
  for (const std::size_t place : places) {
    selected.values.push_back(column_expr(groups.schema(), place));
  }
  return project(groups, std::move(selected));
}

Plan numbered_within(Plan input, const std::vector<ExprPtr>& keys) {
  WorkingColumns columns(input.schema());
  const std::size_t number = columns.reserve("row_number()", Type::Int64);
  SeriesOrder order;
  for (const ExprPtr& key : keys) {
    order.keys.push_back({columns.column_for(key)});
  }
  return first_columns(passing(columns.compute(std::move(input)),
                               Window{std::move(order), false, {{row_numbers(), number}}}),
                       number + 1);
}

Plan join(Plan left, Plan right, Join step) {
  Schema schema = left.schema();
  if (step.gives_pairs()) {
    schema.insert(schema.end(), right.schema().begin(), right.schema().end());
  } else if (step.kind == Join::Kind::Mark) {
    schema.push_back({"has a match", Type::Bool, true});
  }
  step.matches_null.resize(step.left_keys.size());
  return {std::move(step), {std::move(left), std::move(right)}, schema};
}

Plan asof_join(Plan left, Plan right, AsofJoin step) {
  Schema schema = left.schema();
  schema.insert(schema.end(), right.schema().begin(), right.schema().end());
  return {std::move(step), {std::move(left), std::move(right)}, schema};
}

Plan reduce(Plan input, Reduce step) {
  const Schema schema = keys_then(input.schema(), step.order.keys, step.results);
  return {std::move(step), {std::move(input)}, schema};
}

}  // namespace quern::detail
