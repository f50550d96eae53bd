#pragma once

#include "formats/parquet/metadata.h"
#include "quern/detail/storage.h"

namespace quern::detail::parquet {

/// Appends what `stored` expands to, which must be `size` bytes. The memory that it takes depends
/// on the data, and not on that claim.
void decompress(Codec codec, std::string_view stored, std::size_t size, Buffer& out);

}  // namespace quern::detail::parquet
