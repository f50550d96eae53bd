#pragma once

// Steps that stop a job where rows would be counted twice, or are missing.

#include <functional>
#include <string>
#include <vector>

#include "quern/stocks/prices.h"

namespace quern::stocks::detail {

/// The column's value in a group's "first" or "last" row, under its name. Those aggregates alone
/// would pass over a null, to the value of another row.
std::string of_one_row(std::string_view pick, std::string_view column);

/// The error for a `symbol` and a time, as text, that more than one of `rows` has. Those have the
/// columns `symbol` and `time`, and come straight from the input. Collective.
Error repeat_error(const Dataset& rows, const Batch& symbol_and_time, bool is_by_file);

/// Throws unless the times of the two can be compared.
void check_clocks(const Prices& trades, const Prices& quotes);

/// `kept`, and a stop unless each of `symbols` is in `input`. `symbol` is an expression over both.
Dataset expecting_symbols(const Dataset& kept, const Dataset& input, const std::string& symbol,
                          const std::vector<std::string>& symbols);

/// `rows`, and a call of `fail`, which throws, if a `symbol` has two on one `date`.
Dataset expecting_no_repeats(const Dataset& rows, const std::string& symbol,
                             const std::string& date,
                             std::function<void(const std::string& cause)> fail);

}  // namespace quern::stocks::detail
