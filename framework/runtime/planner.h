#pragma once

// Turns the parsed steps of a Dataset into operators.

#include <vector>

#include "aggregate/combiner.h"
#include "expr/syntax.h"
#include "quern/dataset.h"
#include "runtime/operator.h"

namespace quern::detail {

/// `input` with one more step, which may read further `sources`. Throws at once if it does not fit.
Dataset then(const Dataset& input, std::function<OperatorPtr(Engine&, OperatorPtr)> step,
             Plan::Sources sources = {});

/// Binds a condition on single rows, in which aggregates are a mistake.
ExprPtr plan_condition(Engine& engine, const Schema& schema, const Syntax& condition);

/// With aggregates among the columns, the result is one row.
OperatorPtr plan_select(Engine& engine, OperatorPtr input, const std::vector<Item>& columns);

OperatorPtr plan_aggregate(Engine& engine, OperatorPtr input, const std::vector<Item>& keys,
                           const std::vector<Item>& columns);

/// Each of `aggregates` is a call of one, or `*`.
Grouping plan_grouping(Engine& engine, const Schema& schema, const std::vector<Item>& keys,
                       const std::vector<Item>& aggregates);

OperatorPtr plan_order(Engine& engine, OperatorPtr input, const std::vector<Item>& keys);

struct Over {
  std::vector<Item> keys;
  std::vector<Item> along;
};

OperatorPtr plan_series(Engine& engine, OperatorPtr input, const Over& over,
                        const std::vector<Item>& columns);
OperatorPtr plan_reduce(Engine& engine, OperatorPtr input, const Over& over, Schema results,
                        ReduceFunction function);

OperatorPtr plan_join(Engine& engine, OperatorPtr left_rows, OperatorPtr right_rows,
                      const std::vector<Item>& keys, JoinKind kind);

/// The last of `keys` is the time.
OperatorPtr plan_asof_join(Engine& engine, OperatorPtr left_rows, OperatorPtr right_rows,
                           const std::vector<Item>& keys, const AsofOptions& options);

}  // namespace quern::detail
