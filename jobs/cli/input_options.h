#pragma once

// The options that describe an input. Their setters write to the argument, which must outlive them.

#include "cli/command.h"
#include "quern/read.h"
#include "quern/stocks/prices.h"

namespace quern::cli {

/// How the details of a command that reads inputs begin.
constexpr const char* input_help =
    "An INPUT is a file, a folder, a quoted glob, a table, a database's URL, or - for standard "
    "input. ";

OptionGroup reading_options(ReadOptions& options);

/// `group` for the second input, which `input_option` names: each option gains the prefix "right-".
/// Whichever is given leaves its name in `given`.
OptionGroup right_twins(OptionGroup group, const std::string& input_option, std::string& given);

/// The options that a stock job's second input has for itself, as such twins.
OptionGroup right_price_options(stocks::PriceOptions& options, const std::string& input_option,
                                std::string& given);

/// Roles and filters, which all stock jobs take.
OptionGroup price_options(stocks::PriceOptions& options);

/// A second input, whose instants go by the zone of the `first`. Collective.
stocks::Prices open_beside(const stocks::Prices& first, const std::vector<std::string>& inputs,
                           stocks::PriceOptions options);

/// For Job::Plan::if_empty: the filters that are given, as a wrong one is no error.
std::string why_empty(const stocks::PriceOptions& options);

}  // namespace quern::cli
