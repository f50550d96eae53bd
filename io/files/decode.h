#pragma once

#include <string>

#include "files/stream.h"

namespace quern::detail {

/// Whether `path` ends in ".gz" or ".zst".
bool is_compressed(const std::string& path);

bool names_utf8(const std::string& encoding);

/// Throws a usage Error if iconv does not know `encoding`.
void check_encoding(const std::string& encoding);

/// Converts one whole text. Returns false if it is not in that encoding.
bool to_utf8(std::string_view text, const std::string& encoding, std::string& out);

/// The text of a file, as UTF-8: decompressed as `path` says, and converted from `encoding`.
StreamPtr decode(StreamPtr stored, const std::string& path, const std::string& encoding);

}  // namespace quern::detail
