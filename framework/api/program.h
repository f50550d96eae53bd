#pragma once

#include <vector>

#include "columns/digest.h"

namespace quern::detail {

/// Of the running executable's bytes, and of the shared libraries in which `addresses` lie.
Digest digest_of_program(const std::vector<const void*>& addresses);

}  // namespace quern::detail
