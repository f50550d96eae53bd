#pragma once

// Steps that stop a job where rows would be counted twice, or mixed with another security's.

#include <string>
#include <vector>

#include "quern/dataset.h"

namespace quern::stocks::detail {

/// The error for a `symbol` and a time, as text, that more than one of `rows` has. Those have the
/// columns `symbol` and `time`, and come straight from the input. Collective.
Error repeat_error(const Dataset& rows, const Batch& symbol_and_time, bool is_by_file);

/// `kept`, and a stop unless each of `symbols` is in `input`. `symbol` is an expression over both.
Dataset expecting_symbols(const Dataset& kept, const Dataset& input, const std::string& symbol,
                          const std::vector<std::string>& symbols);

/// `rows`, and a stop if two files of one stem cover the same times.
Dataset expecting_files_apart(const Dataset& rows, const std::string& time);

/// `rows`, and a stop if one `symbol` stands for several values of the column `key`.
Dataset expecting_one_security(const Dataset& rows, const std::string& symbol,
                               const std::string& key);

}  // namespace quern::stocks::detail
