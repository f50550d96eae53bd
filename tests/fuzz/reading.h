#pragma once

// What the fuzz targets of readers share.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "quern/read.h"

namespace quern::test {

/// The path of a file in memory that holds `text`, until the next call with this `name`.
std::string in_a_file(std::string_view text, const std::string& name = "data");

/// "rows: " and the job's rows, or "error: " and its message.
std::string outcome(std::uint64_t split_size, const std::function<Dataset(Context&)>& job);

/// Expects the same of `text` whole, in splits of this size and as a stream.
void compare_routes(std::string_view text, std::uint64_t split_size, const ReadOptions& options);

}  // namespace quern::test
