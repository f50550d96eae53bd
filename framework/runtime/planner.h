#pragma once

// Turns the parsed steps of a Dataset into operators.

#include <vector>

#include "expr/syntax.h"
#include "runtime/operator.h"

namespace quern::detail {

/// Binds a condition on single rows, in which aggregates are a mistake.
ExprPtr plan_condition(Engine& engine, const Schema& schema, const Syntax& condition);

OperatorPtr plan_select(Engine& engine, OperatorPtr input, const std::vector<Item>& columns);

OperatorPtr plan_aggregate(Engine& engine, OperatorPtr input, const std::vector<Item>& keys,
                           const std::vector<Item>& columns);

}  // namespace quern::detail
