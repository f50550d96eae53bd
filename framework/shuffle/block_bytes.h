#pragma once

#include <span>
#include <vector>

#include "columns/wire.h"

namespace quern::detail {

/// As `put_batch`, but floats of few decimals go as integers, which pack into a few bytes.
void put_block(Bytes& out, const Batch& batch);

/// With only the `wanted` columns, if they are given.
Batch get_block(std::string_view bytes, const std::vector<bool>& wanted = {});

/// Some of the rows of a block.
struct BlockRows {
  std::string_view bytes;
  Stride rows;
};

/// The same for parts of blocks that have the same columns, as one batch. There is at least one.
Batch get_blocks(std::span<const BlockRows> parts, const std::vector<bool>& wanted = {});

std::size_t rows_in_block(std::string_view bytes);

}  // namespace quern::detail
