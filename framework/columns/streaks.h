#pragma once

// The first keys of sorted rows come in streaks of one value, which is then stored or sent once.

#include <cstdint>

#include "columns/wire.h"

namespace quern::detail {

/// As `put_words`, if the streaks take no more than about a byte a row. Otherwise it writes only
/// that they do not, and returns false.
bool put_streaks(Bytes& out, const std::uint64_t* words, std::size_t rows, std::size_t width);
/// As `get_words`. Returns what `put_streaks` did.
bool get_streaks(WireReader& in, std::uint64_t* words, std::size_t width, Stride chosen);

}  // namespace quern::detail
