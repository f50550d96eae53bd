#pragma once

#include <string>

namespace quern::detail {

/// Replaces `chunk` by a complete gzip member or zstd frame. Those can be joined end to end, so
/// every thread compresses its own.
using Compressor = void (*)(std::string& chunk);

void compress_gzip(std::string& chunk);
void compress_zstd(std::string& chunk);

}  // namespace quern::detail
