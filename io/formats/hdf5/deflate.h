// Chunks as HDF5's deflate filter stores them: zlib streams, which end with a checksum.
#pragma once

#include <string>
#include <string_view>

#include "quern/detail/storage.h"

namespace quern::detail {

/// For a whole chunk's planes of bytes, each `plane_bytes` long.
std::string deflate_chunk(std::string_view planes, std::size_t plane_bytes);

/// Fills `planes`. Returns false if the chunk is damaged or has another size.
bool inflate_chunk(const Buffer& stored, Buffer& planes);

}  // namespace quern::detail
