#pragma once

#include <cstdint>

#include "quern/dataset.h"
#include "quern/stocks/prices.h"

namespace quern::stocks {

struct CorrelationOptions {
  /// With fewer days in common, a pair's correlation is null.
  std::uint64_t min_overlap = 20;
};

/// Of the daily returns of each pair of symbols, once: `symbol, other, n, corr`.
Dataset correlations(const Prices& prices, const CorrelationOptions& options = {});

}  // namespace quern::stocks
