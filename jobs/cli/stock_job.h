#pragma once

#include <functional>
#include <memory>

#include "cli/command.h"
#include "cli/job.h"
#include "cli/plot/figure.h"
#include "quern/stocks/prices.h"

namespace quern::cli {

/// An input beside the prices, which `option` names. It has twins of the options of reading.
struct SecondInput {
  std::string option;
  std::string help;
  /// Whose roles the job reports, as in "quotes'".
  std::string owner;
  std::vector<std::string> inputs = {};
  stocks::PriceOptions options = {};
};

/// A job on prices. Its plan must read all its input before it gives a row.
struct StockJob {
  std::function<Dataset(const stocks::Prices& prices)> plan;
  /// Makes the picture of a result, if the job has one. Collective.
  std::function<Figure(const Dataset& result)> draw = {};
  /// Checks the job's own options before any input is opened, and may adjust how that is read.
  std::function<void(stocks::PriceOptions& options)> prepare = {};
  std::shared_ptr<SecondInput> second = {};
  /// Gives what is to look at the result once that is written, if anything is. For a job with no
  /// picture.
  std::function<std::function<void(const Dataset& result)>()> review = {};
};

/// Completes `command`, which has its texts and its own options: it gains inputs, roles, filters,
/// --duplicates, --plot and the options of every job.
Command stock_command(Command command, StockJob job);

}  // namespace quern::cli
