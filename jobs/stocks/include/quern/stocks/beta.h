#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "quern/dataset.h"
#include "quern/stocks/prices.h"

namespace quern::stocks {

struct BetaOptions {
  /// The market's symbol. It may be left out if the market has an input with no other symbol.
  std::string market = {};
  /// The yearly rate that is earned without risk, as a fraction.
  double risk_free = 0;
  /// If not 0, there is a regression for each day, over so many market days.
  std::uint64_t window = 0;
  /// With fewer days the results are null. Default: four fifths of the window.
  std::optional<std::uint64_t> min_overlap = {};
};

/// Least squares of each other symbol's daily returns on the market's: `symbol`, with a window
/// `date`, and `n, alpha, beta, beta_error, r2`.
Dataset beta(const Prices& prices, const BetaOptions& options);

/// The same, with the market's closes from an input of their own.
Dataset beta(const Prices& prices, const Prices& market, const BetaOptions& options);

/// Throws the usage Error that `beta` would, if the options make no sense.
void check(const BetaOptions& options);

}  // namespace quern::stocks
