#pragma once

#include <optional>

#include "expr/syntax/syntax.h"

namespace quern::detail {

/// The float nearest to the exact value of arithmetic among written numbers, so that `0.06 + 0.01`
/// is `0.07`. Empty for anything else, for an integer, and if a fraction outgrows 37 digits.
std::optional<double> exact_constant(const Syntax& syntax);

}  // namespace quern::detail
