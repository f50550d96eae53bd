#pragma once

#include "expr/expr.h"

namespace quern::detail {

/// `value` as another type, or a null pointer if there is no such cast. A float becomes the nearest
/// integer, halves away from zero. An instant becomes a date, time or timestamp on the UTC clock.
ExprPtr cast_expr(const ExprPtr& value, Type type);

/// `value`, or its cast to the type that it is meant to have, as in Field.
ExprPtr for_ordering(const ExprPtr& value);

}  // namespace quern::detail
