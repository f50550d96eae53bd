// Chunks as HDF5's deflate filter stores them: zlib streams, which end with a checksum.
#pragma once

#include <string>
#include <string_view>

#include "quern/detail/storage.h"

namespace quern::detail {

/// The low bytes of prices are noise, on which deflate gains little and spends most of its time in
/// both directions. This is how many bytes such planes take at the start of a chunk's.
std::size_t leading_noise(std::string_view planes, std::size_t plane_bytes);

/// The first `stored` bytes stay as they are.
std::string deflate_chunk(std::string_view planes, std::size_t stored);

/// Fills `planes`. Returns false if the chunk is damaged or has another size.
bool inflate_chunk(const Buffer& stored, Buffer& planes);

}  // namespace quern::detail
