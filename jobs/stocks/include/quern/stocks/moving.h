#pragma once

#include <string>

#include "quern/dataset.h"
#include "quern/stocks/prices.h"

namespace quern::stocks {

struct MovingOptions {
  /// A number of rows, such as "20", or a span of time, such as "30d".
  std::string window = {};
};

/// Each close with the window that it ends: `symbol, date, close, mean, std, min, max`.
Dataset moving(const Prices& prices, const MovingOptions& options);

/// Throws the usage Error that `moving` would, if the options make no sense.
void check(const MovingOptions& options);

}  // namespace quern::stocks
