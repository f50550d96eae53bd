#pragma once

#include "formats/csv/layout.h"
#include "quern/read.h"

namespace quern::detail {

inline bool is_guessed(const ReadOptions& options) { return options.dialect == "auto"; }

/// The named dialect, as the other options change it. Throws a usage Error if they clash.
Dialect dialect_of(const ReadOptions& options);

}  // namespace quern::detail
