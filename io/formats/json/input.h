#pragma once

#include "common/format.h"

namespace quern::detail {

/// Collective.
OpenedInput open_json_lines(const InputRequest& request);

}  // namespace quern::detail
