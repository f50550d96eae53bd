#pragma once

#include <string>

#include "columns/rows.h"

namespace quern::detail::parquet {

/// Appends numbers of `width` bits as a RunReader reads them.
void append_runs(RowSpan numbers, unsigned width, std::string& out);

/// Appends one such run.
void append_repeats(std::uint32_t value, std::size_t count, unsigned width, std::string& out);

/// Appends them packed, in whole groups of 8.
void append_packed(RowSpan numbers, unsigned width, std::string& out);

}  // namespace quern::detail::parquet
