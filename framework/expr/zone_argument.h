#pragma once

#include "expr/call.h"
#include "kernels/zone.h"

namespace quern::detail {

/// The zone that a constant argument names.
absl::TimeZone zone_argument(Call& call, std::size_t i);

}  // namespace quern::detail
