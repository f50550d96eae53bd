// A table's file ends in its seal: the checksum of the bytes before, which HDF5 ignores. The
// manifest repeats it, so that 8 bytes tell a file from any other.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "columns/descriptor.h"
#include "quern/detail/storage.h"

namespace quern::detail {

Buffer sealed(Buffer image);

/// Nothing unless `bytes` end in their seal.
std::optional<std::uint64_t> seal_of(std::string_view bytes);

/// What stands in the seal's place in a file of that size. Nothing if that cannot be read.
std::optional<std::uint64_t> stored_seal(const Descriptor& file, std::uint64_t bytes);

}  // namespace quern::detail
