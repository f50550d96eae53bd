#pragma once

#include "columns/descriptor.h"
#include "files/destination.h"

namespace quern::detail {

/// Writes a temporary file beside `path`, and renames it once it is whole and durable. `path` is
/// absolute and no symbolic link; `name` is for messages.
std::unique_ptr<Destination> output_file(Host& host, const std::string& path, std::string name);

}  // namespace quern::detail
