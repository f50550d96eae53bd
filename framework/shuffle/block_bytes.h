#pragma once

#include "columns/wire.h"

namespace quern::detail {

/// As `put_batch`, but floats of few decimals go as integers, which pack into a few bytes.
void put_block(Bytes& out, const Batch& batch);
/// With only the `wanted` columns, if they are given.
Batch get_block(std::string_view bytes, const std::vector<bool>& wanted = {});

}  // namespace quern::detail
