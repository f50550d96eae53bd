#pragma once

#include <memory>

#include "quern/read.h"

namespace quern::detail {

class Engine;

/// The rows of the table that `url` names, or of `options.sql`. Rank 0 fetches them, as one stream.
/// Collective.
std::shared_ptr<Source> database_source(Engine& engine, const std::string& url,
                                        const ReadOptions& options);

}  // namespace quern::detail
