#pragma once

#include <functional>
#include <vector>

#include "connector/host.h"

namespace quern::detail {

/// Deals `count` tasks to the threads of all ranks, and gives each rank all results in order. Of
/// several tasks that throw, the first counts. Collective.
std::vector<Bytes> share_results(Host& host, std::size_t count,
                                 const std::function<Bytes(std::size_t task)>& work);

}  // namespace quern::detail
