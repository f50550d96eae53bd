#pragma once

// Of a column's words, only the bits that vary are stored or sent. Dates, row numbers, counts and
// short texts shrink to a few bytes, which costs less than the page faults that it saves.

#include <cstdint>

#include "columns/wire.h"

namespace quern::detail {

/// Of rows that are each `width` words, which is 1 or 2.
void put_words(Bytes& out, const std::uint64_t* words, std::size_t rows, std::size_t width);
/// It does not look at other rows than the `chosen`.
void get_words(WireReader& in, std::uint64_t* words, std::size_t rows, std::size_t width,
               Stride chosen);

}  // namespace quern::detail
