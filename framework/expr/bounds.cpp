#include "expr/bounds.h"

#include <algorithm>

#include "columns/order.h"
#include "columns/rows.h"

namespace quern::detail {
namespace {

using Shape = Expr::Shape;
using Flags = std::vector<bool>;

// The least or the greatest value of `expr` in each stretch; a null pointer if that is unknown.
ColumnPtr end_of(const Expr& expr, const Batch& ends) {
  const Expr* inner = &expr;
  while (inner->shape == Shape::Rising) {
    inner = inner->arguments[0].get();
  }
  if (inner->kind == Expr::Kind::Call ||
      (inner->kind == Expr::Kind::Column && !ends.columns()[inner->column])) {
    return nullptr;
  }
  Faults faults;
  ColumnPtr values = evaluate(expr, ends, faults);
  return faults.empty() ? values : nullptr;
}

Flags may_be_less(const Expr& test, const Bounds& bounds) {
  Flags may(bounds.least.rows(), true);
  const ColumnPtr low = end_of(*test.arguments[0], bounds.least);
  const ColumnPtr high = end_of(*test.arguments[1], bounds.greatest);
  if (low && high) {
    Faults faults;
    const Column is_less = test.kernel(Batch(may.size(), {low, high}), faults);
    for (std::size_t row = 0; row < may.size(); ++row) {
      may[row] = !low->is_null(row) && !high->is_null(row) && is_less.ints()[row] != 0;
    }
  }
  return may;
}

// `list` is sorted.
Flags may_be_among(const Expr& value, const Column& list, const Bounds& bounds) {
  Flags may(bounds.least.rows(), true);
  const ColumnPtr low = end_of(value, bounds.least);
  const ColumnPtr high = end_of(value, bounds.greatest);
  const RowList entries = all_rows(list.size());
  for (std::size_t row = 0; low && high && value.type == list.type() && row < may.size(); ++row) {
    const auto next = std::ranges::partition_point(
        entries, [&](std::uint32_t entry) { return compare_values(list, entry, *low, row) < 0; });
    may[row] =
        !low->is_null(row) && next != entries.end() && compare_values(list, *next, *high, row) <= 0;
  }
  return may;
}

// The side of an equality that is no constant, and the constant; or null pointers.
std::pair<const Expr*, const Column*> sides_of(const Expr& test) {
  if (test.shape == Shape::In) {
    return {test.arguments[0].get(), test.list.get()};
  }
  for (std::size_t side = 0; test.shape == Shape::Equal && side < 2; ++side) {
    if (const ColumnPtr& constant = test.arguments[side]->constant;
        constant && !constant->is_null(0)) {
      return {test.arguments[1 - side].get(), constant.get()};
    }
  }
  return {nullptr, nullptr};
}

Flags may_hold(const Expr& test, const Bounds& bounds);

Flags may_combine(const std::vector<ExprPtr>& tests, bool needs_all, const Bounds& bounds) {
  Flags may(bounds.least.rows(), needs_all);
  for (const ExprPtr& test : tests) {
    const Flags own = may_hold(*test, bounds);
    for (std::size_t row = 0; row < may.size(); ++row) {
      may[row] = needs_all ? may[row] && own[row] : may[row] || own[row];
    }
  }
  return may;
}

Flags may_hold(const Expr& test, const Bounds& bounds) {
  if (test.shape == Shape::And || test.shape == Shape::Or) {
    return may_combine(test.arguments, test.shape == Shape::And, bounds);
  }
  if (test.shape == Shape::Less) {
    return may_be_less(test, bounds);
  }
  if (const auto [value, list] = sides_of(test); value != nullptr) {
    return may_be_among(*value, *list, bounds);
  }
  return Flags(bounds.least.rows(), !test.constant || test.constant->ints()[0] != 0);
}

std::optional<Column> listed_by(const Expr& test, std::size_t column) {
  if (test.shape == Shape::And) {
    return listed_values(test.arguments, column);
  }
  if (const auto [value, list] = sides_of(test); value != nullptr) {
    const bool is_of_column = value->kind == Expr::Kind::Column && value->column == column;
    return is_of_column && value->type == list->type() ? std::optional(*list) : std::nullopt;
  }
  std::optional<Column> all;
  for (std::size_t i = 0; test.shape == Shape::Or && i < test.arguments.size(); ++i) {
    const std::optional<Column> some = listed_by(*test.arguments[i], column);
    if (!some) {
      return std::nullopt;
    }
    (all ? *all : all.emplace(some->type())).append(*some, 0, some->size());
  }
  return all;
}

bool bounds_column(const Expr& expr, std::size_t column) {
  const auto bounds = [column](const ExprPtr& part) { return bounds_column(*part, column); };
  if (expr.kind == Expr::Kind::Column) {
    return expr.column == column;
  }
  return expr.shape == Shape::Or
             ? std::ranges::all_of(expr.arguments, bounds)
             : expr.shape != Shape::Other && expr.shape != Shape::Not &&
                   expr.shape != Shape::IsNull && std::ranges::any_of(expr.arguments, bounds);
}

}  // namespace

bool overlap(const Bounds& a, std::size_t i, const Bounds& b, std::size_t j) {
  for (std::size_t column = 0; column < a.least.columns().size(); ++column) {
    if (a.least.columns()[column] && b.least.columns()[column] &&
        (a.least[column].is_null(i) || b.least[column].is_null(j) ||
         compare_values(a.least[column], i, b.greatest[column], j) > 0 ||
         compare_values(a.greatest[column], i, b.least[column], j) < 0)) {
      return false;
    }
  }
  return true;
}

std::vector<bool> may_pass(const std::vector<ExprPtr>& conditions, const Bounds& bounds) {
  return may_combine(conditions, true, bounds);
}

std::optional<Column> listed_values(const std::vector<ExprPtr>& conditions, std::size_t column) {
  for (const ExprPtr& condition : conditions) {
    if (std::optional<Column> values = listed_by(*condition, column)) {
      return values;
    }
  }
  return std::nullopt;
}

bool is_bounded(const std::vector<ExprPtr>& conditions, std::size_t column) {
  return std::ranges::any_of(
      conditions, [column](const ExprPtr& test) { return bounds_column(*test, column); });
}

}  // namespace quern::detail
