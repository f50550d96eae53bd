#pragma once

#include <functional>

#include "cli/command.h"
#include "quern/stocks/prices.h"

namespace quern::cli {

/// A job on trades and their quotes. Its plan must read all its input before it gives a row.
struct QuoteJob {
  std::function<Dataset(const stocks::Prices& trades, const stocks::Prices& quotes)> plan;
  /// Checks the job's own options before any input is opened, and may adjust how the trades are
  /// read.
  std::function<void(stocks::PriceOptions& trades)> prepare;
};

/// Completes `command`, which has its texts and its own options: it gains both inputs, with their
/// roles and filters, and the options of every job.
Command quote_command(Command command, QuoteJob job);

}  // namespace quern::cli
