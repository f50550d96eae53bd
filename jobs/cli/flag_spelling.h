#pragma once

#include <string>

#include "quern/error.h"

namespace quern::cli {

/// The command's Speller: `--date-format X`, or `--right-date-format X` for the second input.
std::string flag_spelling(const Setting& named);

}  // namespace quern::cli
