#include "quern/stocks/risk.h"

#include <fmt/format.h>

#include <cmath>

#include "quern/error.h"

namespace quern::stocks {

void check(const RiskOptions& options) {
  if (!std::isfinite(options.periods) || options.periods <= 0) {
    throw Error::usage("a year must have more than 0 periods").at("--periods");
  }
  if (!(std::abs(options.risk_free) < 1)) {
    throw Error::usage("the rate must lie between -1 and 1", "write 4% as 0.04").at("--risk-free");
  }
}

Dataset risk(const Prices& prices, const RiskOptions& options) {
  check(options);
  const double free_return = std::expm1(std::log1p(options.risk_free) / options.periods);
  return prices
      .closes(
          "pct_change(close) as r, cumprod(1 + pct_change(close)) as worth, "
          "close / cummax(close) - 1 as fall")
      .group_by("symbol")
      .aggregate(fmt::format(
          "count(r) as returns, "
          "case when min(close) >= 0 then pow(last(worth), {0:#} / count(r)) - 1 end as growth, "
          "std(r) * sqrt({0:#}) as volatility, "
          "(mean(r) - ({1:#})) / std(r) * sqrt({0:#}) as sharpe, "
          "case when min(close) >= 0 then min(fall) end as max_drawdown",
          options.periods, free_return));
}

}  // namespace quern::stocks
