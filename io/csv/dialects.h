#pragma once

#include "csv/layout.h"
#include "quern/read.h"

namespace quern::detail {

inline bool is_guessed(const ReadOptions& options) { return options.dialect == "auto"; }
inline bool is_reply(const ReadOptions& options) { return options.dialect == "bpipe"; }

/// The named dialect, as the other options change it. Throws a usage Error if they clash.
Dialect dialect_of(const ReadOptions& options);

}  // namespace quern::detail
