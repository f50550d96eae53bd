#pragma once

// Expressions that the engine makes of others, with no text of the user's.

#include "columns/order.h"
#include "expr/expr.h"

namespace quern::detail {

/// A built-in function or operator, such as "coalesce" or "<=". The arguments must suit it.
ExprPtr applied(std::string_view function, const std::vector<ExprPtr>& arguments);

ExprPtr bool_constant(bool value);

/// The `and`, and the `or`, of any number of conditions.
ExprPtr all_hold(std::vector<ExprPtr> conditions);
ExprPtr any_holds(std::vector<ExprPtr> conditions);

/// `value` where `condition` is true. Elsewhere it is null, and a fault in it does not count.
ExprPtr only_where(const ExprPtr& value, const ExprPtr& condition);

/// A number or time that sorts the other way, so that the next row becomes the one before.
ExprPtr turned_around(const ExprPtr& time);

/// Several values as one of bytes, which sorts as they do by `keys`, one for each. It is never
/// null.
ExprPtr packed(std::vector<ExprPtr> values, SortKeys keys);
/// The values again, of bytes that were packed in ascending order.
Batch unpacked(const Column& bytes, const std::vector<Type>& types);

}  // namespace quern::detail
