#pragma once

#include "columns/descriptor.h"
#include "files/destination.h"

namespace quern::detail {

/// Writes a temporary file beside `path`, and renames it once it is whole and durable. `path` is
/// absolute and no symbolic link; `name` is for messages.
std::unique_ptr<Destination> output_file(Host& host, const std::string& path, std::string name);

/// A new name in the folder of `path`, which is hidden from whoever reads that as an input.
std::string hidden_name_beside(const std::string& path);

/// Gives `file` those of what is at `path`, if anything is.
void keep_permissions(const Descriptor& file, const std::string& path);

}  // namespace quern::detail
