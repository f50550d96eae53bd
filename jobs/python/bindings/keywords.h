#pragma once

// Keyword arguments, as the package passes them, on their way to the catalog's options.

#include <array>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "catalog/option.h"

namespace quern::python {

using Keywords =
    std::map<std::string, std::variant<bool, std::string, std::vector<std::string>, Dataset>>;

/// Returns what a checkpoint must know of them. Collective.
std::string apply_keywords(const std::vector<catalog::OptionGroup>& groups, const Keywords& given);

/// For a docstring: each option's keyword, the name of its value, and its help.
std::vector<std::array<std::string, 3>> describe(const std::vector<catalog::OptionGroup>& groups);

/// `rows`, kept first if one job would use them up. Collective.
Dataset lasting(const Dataset& rows);

}  // namespace quern::python
