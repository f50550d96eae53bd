#include "expr/compose.h"
#include "expr/loops.h"
#include "plan/build.h"
#include "plan/joins.h"
#include "plan/working_columns.h"
#include "sql/query_binder.h"

namespace quern::detail {
namespace {

// Whether a < b, and not a <= b.
bool is_strict(const ExprPtr& less) {
  const auto zero = [&](std::size_t i) {
    return constant_expr(Column(less->arguments[i]->type, 1), "");
  };
  return folded(with_arguments(less, {zero(0), zero(1)}))->constant->ints()[0] == 0;
}

}  // namespace

Plan asof_join_on(const Syntax& place, const Plan& left, const Plan& right, Join::Kind kind,
                  const std::vector<ExprPtr>& conditions) {
  const std::size_t width = left.schema().size();
  const auto refuse = [&] {
    return place.point_at(
        Error("an asof join takes equalities of its sides, and one comparison of their times",
              "write on a.symbol = b.symbol and a.time >= b.time"));
  };
  WorkingColumns left_columns(left.schema());
  WorkingColumns right_columns(right.schema());
  const std::size_t has_row = right_columns.column_for(bool_constant(true));
  AsofJoin step;
  // Returns whether the left's value is the first.
  const auto is_left_first = [&](const std::array<ExprPtr, 2>& values) {
    const std::array used = {columns_in(values[0]), columns_in(values[1])};
    const bool is_first = !used[0].empty() && used[0].back() < width;
    if (used[0].empty() || used[1].empty() || used[is_first ? 0 : 1].back() >= width ||
        used[is_first ? 1 : 0].front() < width) {
      throw refuse();
    }
    return is_first;
  };
  const auto add_key = [&](const std::array<ExprPtr, 2>& values) {
    const std::size_t ours = is_left_first(values) ? 0 : 1;
    step.left_keys.push_back(left_columns.column_for(values[ours]));
    step.right_keys.push_back(right_columns.column_for(
        moved(values[1 - ours], [&](std::size_t column) { return column - width; })));
  };
  std::vector<ExprPtr> comparisons;
  for (const ExprPtr& condition : factored(conditions)) {
    condition->shape == Expr::Shape::Equal ? add_key(*equated(condition))
                                           : comparisons.push_back(condition);
  }
  if (comparisons.size() != 1 || comparisons[0]->shape != Expr::Shape::Less) {
    throw refuse();
  }
  std::array times = {comparisons[0]->arguments[0], comparisons[0]->arguments[1]};
  if (times[0]->type != times[1]->type || (times[0]->type == Type::Text && is_left_first(times))) {
    throw place.point_at(
        Error("the times of an asof join must be dates, times or numbers of one type",
              "cast one of them"));
  }
  add_key(is_left_first(times) ? std::array{turned_around(times[0]), turned_around(times[1])}
                               : times);
  step.rule.is_strict = is_strict(comparisons[0]);
  const std::size_t first_right = left_columns.schema().size();
  Plan joined =
      asof_join(left_columns.compute(left), right_columns.compute(right), std::move(step));
  if (kind == Join::Kind::Inner) {
    joined = filter(joined, column_expr(joined.schema(), first_right + has_row));
  }
  std::vector<std::size_t> shown(width + right.schema().size());
  for (std::size_t i = 0; i < shown.size(); ++i) {
    shown[i] = i < width ? i : first_right + i - width;
  }
  return pick(joined, shown);
}

}  // namespace quern::detail
