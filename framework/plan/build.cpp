#include "plan/build.h"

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

Plan join(Plan left, Plan right, Join step) {
  Schema schema;
  for (const Plan* side : {&left, &right}) {
    schema.insert(schema.end(), side->schema().begin(), side->schema().end());
    schema.push_back({"", Type::Int64, true});
  }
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
