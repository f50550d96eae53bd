#pragma once

#include <string>

#include "quern/dataset.h"
#include "quern/stocks/prices.h"

namespace quern::stocks {

struct ReturnOptions {
  /// The length of a period, such as "1w", "1mo" or "1y".
  std::string every = {};
};

/// Each symbol's return in each period with a close: `symbol, start, last, return, days`. They
/// compound to its whole return.
Dataset returns(const Prices& prices, const ReturnOptions& options);

/// Throws the usage Error that `returns` would, if the options make no sense.
void check(const ReturnOptions& options);

}  // namespace quern::stocks
