#pragma once

#include <string>

#include "files/text.h"
#include "formats/csv/layout.h"
#include "quern/read.h"

namespace quern::detail {

/// Works out a file's layout from its first rows, as far as `options` leave it open. A file with
/// no rows and no header has no names. Throws an InputError.
Layout sniff(std::string_view path, const Text& text, const ReadOptions& options);

/// Such as "semicolon-separated, 2 title lines skipped".
std::string describe(const Layout& layout);

}  // namespace quern::detail
