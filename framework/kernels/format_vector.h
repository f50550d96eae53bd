#pragma once

#include <cstdint>
#include <span>

#include "kernels/format_value.h"

namespace quern::detail {

enum class Spelt : std::uint8_t { None, Some, All };

/// Spells dates, integers from 0 up to 1e8, and floats that are 0 or have sizes from 1e-4 up to
/// 1e7, as the scalar code does. Other numbers get a size of 0. It does nothing for another type,
/// for fewer values than a vector holds, and on a CPU with no fused multiply-add.
Spelt format_in_vectors(Type type, std::span<const std::uint64_t> values, ValueText* out);

}  // namespace quern::detail
