#pragma once

// The options that describe an input. Their setters write to the argument, which must outlive them.

#include "cli/command.h"
#include "quern/read.h"
#include "quern/stocks/prices.h"

namespace quern::cli {

OptionGroup reading_options(ReadOptions& options);

/// `group` for the second input, which `input_option` names: each option gains the prefix "right-".
/// Whichever is given leaves its name in `given`.
OptionGroup right_twins(OptionGroup group, const std::string& input_option, std::string& given);

/// Roles and filters, which all stock jobs take.
OptionGroup price_options(stocks::PriceOptions& options);

/// For Job::Plan::if_empty: the filter that is easy to get wrong with no error, if it is given.
std::string why_empty(const stocks::PriceOptions& options);

}  // namespace quern::cli
