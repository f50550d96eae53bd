#pragma once

// What the steps share in binding expressions.

#include <algorithm>
#include <tuple>

#include "aggregate/aggregates.h"
#include "exec/engine.h"
#include "plan/build.h"

namespace quern::detail {

/// Whether `syntax` or a part of it passes `test`.
bool any_part(const Syntax& syntax, const std::function<bool(const Syntax&)>& test);

/// Whether two calls of an aggregate or a series function give the same.
template <class Function>
bool is_same_call(const Function& a, const Function& b) {
  const auto identity = [](const ExprPtr& value) {
    return std::tuple(value->digest, value->meant, value->keeps_spelling);
  };
  return a.operation == b.operation &&
         std::ranges::equal(a.arguments, b.arguments, {}, identity, identity);
}

Aggregate bind_aggregate(Engine& engine, const Binder& binder, const Syntax& syntax);

/// A key to group, order or form series by. A constant is refused, as it would change nothing.
ExprPtr bind_key(const Binder& binder, const Syntax& syntax);

/// Keys to order by, less a last `input_order()`, which asks for what ties do anyway.
std::vector<Item> without_input_order(std::vector<Item> keys);

/// A `*` carries the hidden columns along too.
Selected bind_selection(const Binder& binder, const std::vector<Item>& items);

/// A step's columns, and hidden ones that a later step needs computed.
class WorkingColumns {
 public:
  explicit WorkingColumns(const Schema& input);

  const Schema& schema() const { return schema_; }

  /// The column that holds `value`.
  std::size_t column_for(const ExprPtr& value);
  /// A column that a later step fills.
  std::size_t reserve(std::string name, Type type);

  Plan compute(Plan input) const;

 private:
  Schema schema_;
  std::vector<ExprPtr> values_;
};

}  // namespace quern::detail
