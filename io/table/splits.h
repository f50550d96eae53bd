#pragma once

#include "table/parts/chunk_list.h"

namespace quern::detail {

/// Cuts the chunks into splits of about `split_rows`, or more where chunks overlap.
std::unique_ptr<Splits> cut_splits(std::unique_ptr<OpenParts> parts, ChunkList list,
                                   std::uint64_t split_rows);

}  // namespace quern::detail
