#pragma once

// Decimal rounding, with halves away from zero. A float counts as its shortest text, so 2.675 is a
// half, though the nearest double lies below it. A result that does not fit is empty.

#include <cstdint>
#include <optional>

namespace quern::detail {

/// Negative `places` round to tens, hundreds and so on.
std::optional<double> round_to_places(double value, std::int64_t places);
std::optional<std::int64_t> round_to_places(std::int64_t value, std::int64_t places);

/// The integer nearest to `value` times 10 to the `power`.
std::optional<std::int64_t> scale_to_integer(double value, int power);

}  // namespace quern::detail
