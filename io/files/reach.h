#pragma once

// The process's Confinement, for the code that opens what a user has named.

#include <string>

namespace quern::detail {

bool is_confined();

/// Each throws if it is not allowed. The message names the path as `shown`, if that is given.
void expect_readable(const std::string& path, const std::string& shown = {});
void expect_writable(const std::string& path);

}  // namespace quern::detail
