#pragma once

#include <string>

#include "quern/dataset.h"
#include "quern/stocks/prices.h"

namespace quern::stocks {

struct BarOptions {
  /// The length of a bar, such as "5m", "1d", "1w" or "1mo".
  std::string every = {};
  /// Such as "09:30-16:00": keeps those hours, and starts the bars at the open.
  std::string hours = {};
};

/// Bars of trades or of finer bars: `symbol, start, open, high, low, close, volume`, and for trades
/// `vwap`, or `adj_close` if the finer bars have one. Instants are cut by the prices' `zone()`.
Dataset bars(const Prices& prices, const BarOptions& options);

/// Throws the usage Error that `bars` would, if the options make no sense.
void check(const BarOptions& options);

}  // namespace quern::stocks
