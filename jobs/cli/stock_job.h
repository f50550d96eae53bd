#pragma once

#include <functional>

#include "cli/command.h"
#include "cli/job.h"
#include "cli/plot/figure.h"
#include "quern/stocks/prices.h"

namespace quern::cli {

/// A job on prices. Its plan must read all its input before it gives a row.
struct StockJob {
  std::function<Dataset(const stocks::Prices& prices)> plan;
  /// Makes the picture of a result. Collective.
  std::function<Figure(const Dataset& result)> draw;
  /// Checks the job's own options before any input is opened, and may adjust how that is read.
  std::function<void(stocks::PriceOptions& options)> prepare = {};
};

/// Completes `command`, which has its texts and its own options: it gains inputs, roles, filters,
/// --duplicates, --plot and the options of every job.
Command stock_command(Command command, StockJob job);

}  // namespace quern::cli
