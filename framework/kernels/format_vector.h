#pragma once

#include <cstdint>
#include <span>

#include "kernels/format_value.h"

namespace quern::detail {

/// Spells the floats that are 0 or have sizes from 1e-4 up to 1e7, as the scalar code does, and
/// gives the others a size of 0. Returns false, and does nothing, if they are fewer than a vector
/// holds or the CPU has no fused multiply-add.
bool format_ordinary_floats(std::span<const std::uint64_t> values, ValueText* out);

}  // namespace quern::detail
