#pragma once

// Kinds of files that quern does not read or write, so that a message can name them.

#include <optional>
#include <string_view>

#include "columns/fault.h"

namespace quern::detail {

/// What a file that is taken for text really is, by its name and its first 512 bytes, and the way
/// out.
std::optional<Fault> foreign_input(std::string_view path, std::string_view start);

/// Such as "an Excel workbook", if programs take a file with that extension for one; else empty.
std::string_view foreign_kind(std::string_view extension);

}  // namespace quern::detail
