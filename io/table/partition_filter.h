#pragma once

#include "table/commits/manifest.h"

namespace quern::detail {

class Engine;

/// For each partition, false only if its key shows that none of its rows passes all `conditions`.
std::vector<bool> may_pass_keys(Engine& engine, const Manifest& manifest,
                                const std::vector<ExprPtr>& conditions);

}  // namespace quern::detail
