#pragma once

#include "quern/dataset.h"
#include "quern/stocks/prices.h"

namespace quern::stocks {

struct YearlyOptions {
  /// Sums the adjusted close in place of the close. The open stays as it was traded.
  bool adjusted = false;
};

/// A row for each symbol and year: `symbol, year, days, open_sum, close_sum, gain, gain_pct`.
Dataset yearly(const Prices& prices, const YearlyOptions& options = {});

}  // namespace quern::stocks
