#pragma once

#include <memory>

#include "connector/host.h"
#include "quern/read.h"

namespace quern::detail {

/// The rows of the table that `url` names, or of `options.sql`. Rank 0 fetches them, as one stream.
/// Collective.
std::shared_ptr<Source> database_source(Host& host, const std::string& url,
                                        const ReadOptions& options);

}  // namespace quern::detail
