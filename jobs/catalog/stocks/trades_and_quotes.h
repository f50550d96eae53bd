#pragma once

#include <functional>

#include "catalog/entry.h"
#include "quern/stocks/prices.h"

namespace quern::catalog {

/// A job on trades and their quotes.
struct QuoteJob {
  std::function<Dataset(const stocks::Prices& trades, const stocks::Prices& quotes)> plan;
  /// Checks the job's own options before any input is opened, and may adjust how the trades are
  /// read.
  std::function<void(stocks::PriceOptions& trades)> prepare;
};

/// Completes `entry`, which has its texts and its own options: it gains both inputs, with their
/// roles and filters.
Entry quote_entry(Entry entry, QuoteJob job);

}  // namespace quern::catalog
