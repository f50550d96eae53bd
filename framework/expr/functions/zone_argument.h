#pragma once

#include "expr/call.h"
#include "kernels/time/zone.h"

namespace quern::detail {

/// The zone that a constant argument names.
absl::TimeZone zone_argument(Call& call, std::size_t i);

/// Of an instant and an offset in seconds, the timestamp on that clock; of a timestamp, the
/// instant.
ExprPtr shift_by_offset(const Call& call);

}  // namespace quern::detail
