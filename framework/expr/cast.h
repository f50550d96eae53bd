#pragma once

#include "expr/expr.h"

namespace quern::detail {

/// `value` as another type, or a null pointer if there is no such cast. A float becomes the nearest
/// integer, halves away from zero. An instant becomes a date, time or timestamp on the UTC clock.
/// Of a narrow type, only text is rounded to it.
ExprPtr cast_expr(const ExprPtr& value, StoredType stored);

/// `value`, or its cast to the type that it is meant to have, as in Field.
ExprPtr for_ordering(const ExprPtr& value);

/// The `result` of a function, meant to have the type that its `arguments` are if it gives one of
/// their values.
ExprPtr passing_on(const ExprPtr& result, std::string_view function,
                   const std::vector<ExprPtr>& arguments);

/// `value`, to be ordered by its bytes whatever it holds.
ExprPtr as_plain_text(const ExprPtr& value);

}  // namespace quern::detail
