#pragma once

#include <string>

namespace quern::detail {

/// Picks the instruction set for all kernels: the best that this CPU has, or the one that the
/// variable QUERN_KERNELS names. Returns its name. Call it before any thread runs a kernel.
std::string choose_kernels();

/// Whether the kernels that were chosen have more than one lane.
bool has_vectors();

}  // namespace quern::detail
