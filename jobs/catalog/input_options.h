#pragma once

// The options that describe an input. Their setters write to the argument, which must outlive them.

#include "catalog/option.h"
#include "quern/read.h"
#include "quern/stocks/prices.h"

namespace quern::catalog {

OptionGroup reading_options(ReadOptions& options);

/// `group` for the second input, which `input_option` names: each option gains the prefix "right_".
/// Whichever is given leaves its marked name in `given`.
OptionGroup right_twins(OptionGroup group, const std::string& input_option, std::string& given);

/// The options that a stock job's second input has for itself, as such twins.
OptionGroup right_price_options(stocks::PriceOptions& options, const std::string& input_option,
                                std::string& given);

/// Roles and filters, which all stock jobs take.
OptionGroup price_options(stocks::PriceOptions& options);

/// A second input, whose instants go by the zone of the `first`. Collective.
stocks::Prices open_beside(const stocks::Prices& first, const Input& input,
                           stocks::PriceOptions options);

/// For Planned::if_empty: the filters that are given, as a wrong one is no error.
std::string why_empty(const stocks::PriceOptions& options);

}  // namespace quern::catalog
