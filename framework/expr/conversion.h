#pragma once

#include <string>

#include "expr/expr.h"

namespace quern::detail {

/// Rounds a float32, and adds a fault for each value that is out of range. `place` starts a cause.
Column narrowed(Column values, StoredType type, const std::string& place, Faults& faults);

/// `value` as a stored type. Unlike a cast it bends nothing: a value that would not come back the
/// same is a fault, which names `column`. A null pointer if no value of its type converts.
ExprPtr converted(const ExprPtr& value, StoredType type, const std::string& column);

}  // namespace quern::detail
