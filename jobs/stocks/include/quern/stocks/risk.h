#pragma once

#include <optional>

#include "quern/dataset.h"
#include "quern/stocks/prices.h"

namespace quern::stocks {

struct RiskOptions {
  /// How many rows make a year. Default: 252, and rows that are not daily are an error.
  std::optional<double> periods = {};
  /// The yearly rate that is earned without risk, as a fraction.
  double risk_free = 0;
};

/// A row for each symbol: `symbol, returns, growth, volatility, sharpe, max_drawdown`. It takes
/// a column of returns in place of closes if that role is given, or the input has no close.
Dataset risk(const Prices& prices, const RiskOptions& options = {});

/// Throws the usage Error that `risk` would, if the options make no sense.
void check(const RiskOptions& options);

}  // namespace quern::stocks
