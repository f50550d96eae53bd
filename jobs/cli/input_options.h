#pragma once

// The options that describe an input. Their setters write to the argument, which must outlive them.

#include "cli/command.h"
#include "quern/read.h"
#include "quern/stocks/prices.h"

namespace quern::cli {

OptionGroup reading_options(ReadOptions& options);

/// Roles and filters, which all stock jobs take.
OptionGroup price_options(stocks::PriceOptions& options);

}  // namespace quern::cli
