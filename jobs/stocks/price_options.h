#pragma once

#include <string>

#include "quern/stocks/prices.h"

namespace quern::stocks::detail {

/// Throws a usage Error for a mistake that shows without an input.
void check_options(const PriceOptions& options);

/// The roles that are given, and the symbol of `symbol_from`.
Roles given_roles(const PriceOptions& options, const Speller& speller);

}  // namespace quern::stocks::detail
