#pragma once

#include <span>
#include <string_view>

namespace quern::detail::parquet {

/// Expands one block of Snappy. Returns whether it is sound, and fills `out` exactly.
///
/// The library's version 1.1.9, which Debian 12 and Ubuntu 22.04 have, calls memmove for each
/// element. Pages of numbers have two to a value, and so that was half of a query's time.
bool expand_snappy(std::string_view in, std::span<char> out);

}  // namespace quern::detail::parquet
