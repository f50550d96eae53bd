#pragma once

#include "connector/host.h"
#include "quern/arrow.h"

namespace quern::detail::arrow {

/// As `quern::read` describes it, with the input's own names and types. Collective.
std::shared_ptr<Source> open_source(Host& host, ArrowArrayStream& stream, bool is_table,
                                    const ReadOptions& options);

}  // namespace quern::detail::arrow
