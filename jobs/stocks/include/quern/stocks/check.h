#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "quern/dataset.h"
#include "quern/stocks/prices.h"

namespace quern::stocks {

/// What `check_prices` counts, by the names of its columns.
constexpr auto kinds_of_flaw = std::to_array<std::string_view>(
    {"duplicates", "missing_days", "missing_prices", "not_positive", "outside_range", "jumps"});

struct CheckOptions {
  /// A close that is so many times the one before, or so many times less, is a jump.
  double jump = 1.45;
  /// Lists each flawed row and missing day, in place of the counts.
  bool rows = false;
};

/// A row for each symbol: `symbol, rows, first, last`, and the count of each kind of flaw. Or with
/// `rows`: `symbol`, `date` or `time`, the prices that the input has, and `causes`.
Dataset check_prices(const Prices& prices, const CheckOptions& options = {});

/// Throws if a result of `check_prices` has a flaw of one of these kinds. Collective.
void expect_no_flaws(const Dataset& result, const std::vector<std::string>& kinds);

/// Throws the usage Error that `check_prices` would, if the options make no sense.
void check(const CheckOptions& options);

}  // namespace quern::stocks
