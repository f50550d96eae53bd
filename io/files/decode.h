#pragma once

#include <string>

#include "files/stream.h"

namespace quern::detail {

/// `path` less a last ".gz", ".zst", ".bz2" or ".xz".
std::string_view uncompressed_name(std::string_view path);
inline bool is_compressed(std::string_view path) { return uncompressed_name(path) != path; }

bool names_utf8(const std::string& encoding);

/// Throws a usage Error if iconv does not know `encoding`.
void check_encoding(const std::string& encoding);

/// Converts one whole text. Returns false if it is not in that encoding.
bool to_utf8(std::string_view text, const std::string& encoding, std::string& out);

/// The text of a file, as UTF-8: decompressed as `path` says, and converted from `encoding`.
StreamPtr decode(StreamPtr stored, const std::string& path, const std::string& encoding);

}  // namespace quern::detail
