#pragma once

#include <string>
#include <vector>

namespace quern::cli {

/// Command lines for the help of the catalog's entry that has this name.
const std::vector<std::string>& examples_of(const std::string& name);

}  // namespace quern::cli
