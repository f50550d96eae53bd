#pragma once

#include <string>

#include "quern/batch.h"

namespace quern::detail {

/// `input` with the value of each of `constants` in place of "{NAME}" or "{NAME:PATTERN}". Other
/// braces stay. A value is never taken for a glob.
std::string fill_in(const std::string& input, const Batch& constants);

}  // namespace quern::detail
