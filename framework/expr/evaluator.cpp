#include <algorithm>

#include "columns/rows.h"
#include "expr/expr.h"

namespace quern::detail {
namespace {

bool has_null(const Batch& batch, std::size_t row) {
  return std::ranges::any_of(batch.columns(),
                             [row](const ColumnPtr& column) { return column->is_null(row); });
}

}  // namespace

ColumnPtr Evaluator::call(const Expr& expr, Faults& faults) {
  std::vector<ColumnPtr> values(expr.arguments.size());
  std::vector<Faults> argument_faults(values.size());
  // The highest goes first, so that the others' values are not held all the way down.
  if (const auto highest = std::ranges::max_element(expr.arguments, {}, &Expr::height);
      highest != expr.arguments.end()) {
    const auto i = static_cast<std::size_t>(highest - expr.arguments.begin());
    values[i] = (*this)(**highest, argument_faults[i]);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = values[i] ? std::move(values[i]) : (*this)(*expr.arguments[i], argument_faults[i]);
  }
  const Batch arguments(batch_.rows(), std::move(values));
  Faults own_faults;
  Column result = expr.kernel(arguments, own_faults);
  for (std::size_t i = 0; i < argument_faults.size(); ++i) {
    if (!expr.depends_on) {
      add_nulls(result, arguments[i]);
    }
    for (Fault& fault : argument_faults[i]) {
      if (!expr.depends_on || expr.depends_on(arguments, i, fault.row)) {
        result.set_null(fault.row);
        faults.push_back(std::move(fault));
      }
    }
  }
  for (Fault& fault : own_faults) {
    if (expr.depends_on || !has_null(arguments, fault.row)) {
      result.set_null(fault.row);
      faults.push_back(std::move(fault));
    }
  }
  return share(std::move(result));
}

ColumnPtr Evaluator::operator()(const Expr& expr, Faults& faults) {
  constexpr std::size_t most_known = 64;
  if (expr.kind != Expr::Kind::Call) {
    return expr.constant ? share(repeat(*expr.constant, 0, batch_.rows()))
                         : batch_.columns()[expr.column];
  }
  if (!expr.is_shared) {
    return call(expr, faults);
  }
  auto known = std::ranges::find(known_, expr.digest, &Known::digest);
  if (known == known_.end()) {
    Known fresh{expr.digest, nullptr, {}};
    fresh.values = call(expr, fresh.faults);
    // A part that stands in several places of this one has told of each fault as often.
    std::ranges::stable_sort(fresh.faults, {}, &Fault::row);
    const auto repeats = std::ranges::unique(fresh.faults, {}, &Fault::row);
    fresh.faults.erase(repeats.begin(), repeats.end());
    if (known_.size() == most_known) {
      known_.erase(known_.begin());
    }
    known = known_.insert(known_.end(), std::move(fresh));
  }
  faults.insert(faults.end(), known->faults.begin(), known->faults.end());
  return known->values;
}

Batch Evaluator::operator()(const std::vector<ExprPtr>& exprs, Faults& faults) {
  Batch out(batch_.rows());
  for (const ExprPtr& expr : exprs) {
    out.add(expr ? (*this)(*expr, faults) : nullptr);
  }
  return out;
}

}  // namespace quern::detail
