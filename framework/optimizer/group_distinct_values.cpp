// A grouping that only counts the distinct values of one expression becomes two: by the keys and
// the value, and then by the keys. All threads then share the values of even one group.

#include "columns/dictionary.h"
#include "expr/loops.h"
#include "optimizer/rules.h"
#include "plan/build.h"

namespace quern::detail {
namespace {

// Numbers of many groups are counted more cheaply within each.
bool gains_from_two_steps(const Grouping& grouping) {
  if (grouping.aggregates.size() != 1 || grouping.keys.size() + 2 > KeyTable::max_columns) {
    return false;
  }
  const Aggregate& only = grouping.aggregates[0];
  return only.by_values && only.by_values->kind == ByValues::Kind::Count &&
         (grouping.keys.empty() || only.arguments[0]->type == Type::Text);
}

// As a key before the text, it spares the sort from comparing texts that differ.
ExprPtr hash_of_text(const ExprPtr& text) {
  return call_expr("hash of a text", Type::Int64, "a hash", {text}, [](const Batch& in, Faults&) {
    return tabulate(Type::Int64, in.rows(), [&column = in[0]](std::size_t row) {
      return hash_text(column.text(row)) >> 28;
    });
  });
}

Plan in_two_steps(const Plan& plan, const Grouping& grouping) {
  const ExprPtr& value = grouping.aggregates[0].arguments[0];
  Grouping by_value{grouping.keys, {}};
  if (value->type == Type::Text) {
    by_value.keys.push_back(hash_of_text(value));
  }
  by_value.keys.push_back(value);
  const Plan values = aggregation(plan.input(), std::move(by_value), {});
  const std::vector<ExprPtr> columns = all_columns(values.schema()).values;
  Grouping counting{{columns.begin(), columns.begin() + std::ssize(grouping.keys)},
                    {aggregate_of("count", {columns.back()})}};
  return Plan(Aggregation{std::move(counting)}, {values}, plan.schema()).with(plan.needs());
}

}  // namespace

Plan group_distinct_values(const Plan& plan) {
  return bottom_up(plan, [](const Plan& step) {
    const auto* own = step.as<Aggregation>();
    return own != nullptr && gains_from_two_steps(own->grouping) ? in_two_steps(step, own->grouping)
                                                                 : step;
  });
}

}  // namespace quern::detail
