#pragma once

#include <string>

#include "quern/dataset.h"
#include "quern/stocks/prices.h"

namespace quern::stocks {

struct RealizedOptions {
  /// The time between marks, such as "5m".
  std::string every = {};
};

/// Each symbol's realized variance on each day: `symbol, date, returns, traded, variance`. The
/// prices' options must have `hours` or a `calendar`.
Dataset realized(const Prices& prices, const RealizedOptions& options);

/// Throws the usage Error that `realized` would, if the options make no sense.
void check(const RealizedOptions& options);

}  // namespace quern::stocks
