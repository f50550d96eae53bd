#pragma once

#include <string>
#include <vector>

#include "files/text.h"
#include "formats/csv/layout.h"

namespace quern::detail {

/// Whether `values` are the sums of the rows of `file` that start before `end`. It stops reading
/// once they plainly are not. If `file` ends before that, whether they still may be.
bool holds_sums(const std::vector<std::string>& values, const Text& file, std::uint64_t end,
                const Layout& layout, bool is_labelled);

}  // namespace quern::detail
