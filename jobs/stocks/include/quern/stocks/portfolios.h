#pragma once

#include <cstdint>
#include <string>

#include "quern/dataset.h"
#include "quern/stocks/prices.h"

namespace quern::stocks {

/// The expressions run along each symbol's rows, as those of `Prices::closes_and_all` do, and are
/// taken at its last row of the period before.
struct PortfolioOptions {
  std::string signal = {};
  std::string every = "1mo";
  std::uint64_t groups = 10;
  /// Members must pass it.
  std::string among = {};
  /// Only the signals of members that pass it set the cuts.
  std::string breakpoints = {};
  /// Default: all members weigh the same.
  std::string weight = {};
  /// Of a member that has no row in the period.
  double lost_return = 0;
};

/// Sorts the symbols into groups by their signal, and gives each group's return in the next period:
/// `start, group, members, lost, return`.
Dataset portfolios(const Prices& prices, const PortfolioOptions& options);

/// Throws the usage Error that `portfolios` would, if the options make no sense.
void check(const PortfolioOptions& options);

}  // namespace quern::stocks
