#pragma once

// What the planners share in binding expressions.

#include "aggregate/aggregates.h"
#include "expr/binder.h"
#include "runtime/operator.h"

namespace quern::detail {

bool is_aggregate(Engine& engine, const Syntax& syntax);

/// For values of single rows, among which aggregates and series functions are a mistake.
Binder row_binder(Engine& engine, const Schema& schema);

Aggregate bind_aggregate(Engine& engine, const Binder& binder, const Syntax& syntax);

/// A key to group, order or form series by. A constant is refused, as it would change nothing.
ExprPtr bind_key(const Binder& binder, const Syntax& syntax);

/// Keys to order by, less a last `input_order()`, which asks for what ties do anyway.
std::vector<Item> without_input_order(std::vector<Item> keys);

struct Selected {
  std::vector<ExprPtr> values;
  Schema schema;
};

/// A `*` carries the hidden columns along too.
Selected bind_selection(const Binder& binder, const std::vector<Item>& items);

/// An operator's columns, and hidden ones that a later step needs computed.
class WorkingColumns {
 public:
  explicit WorkingColumns(const Schema& input);

  const Schema& schema() const { return schema_; }

  /// The column that holds `value`.
  std::size_t column_for(const ExprPtr& value);
  /// A column that a later operator fills.
  std::size_t reserve(std::string name, Type type);

  OperatorPtr compute(OperatorPtr input) const;

 private:
  Schema schema_;
  std::vector<ExprPtr> values_;
};

}  // namespace quern::detail
