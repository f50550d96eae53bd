#pragma once

#include <functional>
#include <memory>

#include "catalog/entry.h"
#include "catalog/plot/figure.h"
#include "quern/stocks/prices.h"

namespace quern::catalog {

/// An input of prices, with the options that it has for itself.
struct Side {
  Input input = {};
  stocks::PriceOptions options = {};
};

/// An input beside the prices, which `option` names. It has twins of the options of reading.
struct SecondInput : Side {
  SecondInput(const char* name, const char* about, const char* whose)
      : option(name), help(about), owner(whose) {}

  std::string option;
  std::string help;
  /// Whose roles the job reports, as in "quotes'".
  std::string owner;
};

/// A job on prices.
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

/// Completes `entry`, which has its texts and its own options: it gains an input, roles, filters,
/// and the options for duplicates and for a plot.
Entry stock_entry(Entry entry, StockJob job);

}  // namespace quern::catalog
