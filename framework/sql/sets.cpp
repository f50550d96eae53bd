#include "api/bind/steps.h"
#include "expr/compose.h"
#include "plan/build.h"
#include "plan/joins.h"
#include "sql/query_binder.h"

namespace quern::detail {

// Where repeats count, the nth copy of a row on one side goes with the nth on the other.
Plan combine_sets(const SetOperation& operation, std::vector<Plan> sides) {
  sides = with_common_types(std::move(sides));
  const Schema schema = sides[0].schema();
  if (operation.place.text == "union") {
    const Plan all(Union(), std::move(sides), schema);
    return operation.keeps_repeats ? all : distinct_rows(all);
  }
  std::vector<ExprPtr> key = as_key(all_columns(schema).values);
  if (operation.keeps_repeats) {
    sides = {numbered_within(sides[0], key), numbered_within(sides[1], key)};
    key.push_back(column_expr(sides[0].schema(), schema.size()));
  } else {
    sides[0] = distinct_rows(sides[0]);
  }
  std::vector<ExprPtr> conditions;
  conditions.reserve(key.size());
  for (const ExprPtr& value : key) {
    conditions.push_back(applied("is not distinct from", {value, on_right(sides[0], value)}));
  }
  const Join::Kind kind = operation.place.text == "intersect" ? Join::Kind::Semi : Join::Kind::Anti;
  return first_columns(join_on(sides[0], sides[1], {kind}, conditions), schema.size());
}

}  // namespace quern::detail
