#pragma once

#include <string>

#include "quern/dataset.h"
#include "quern/stocks/prices.h"

namespace quern::stocks {

struct SpreadOptions {
  /// How old a quote may be, such as "5s". Default: any age within the day.
  std::string tolerance = {};
  /// How long before a trade its quote must be at least.
  std::string lag = {};
  /// If given, the middle so much later splits the spread into `realized` and `impact`.
  std::string horizon = {};
  /// The quotes' column of exchanges. The best bid and ask are then formed from each one's latest.
  std::string exchange = {};
  /// Gives each trade, in place of each day.
  bool rows = false;
};

/// `symbol, date, trades, buys, sells, quoted, effective`, or with `rows`: `symbol, time, price,
/// size, bid, ask, sign, quoted, effective`. A horizon adds `realized, impact`.
Dataset spreads(const Prices& trades, const Prices& quotes, const SpreadOptions& options = {});

/// Throws the usage Error that `spreads` would, if the options make no sense.
void check(const SpreadOptions& options);

}  // namespace quern::stocks
