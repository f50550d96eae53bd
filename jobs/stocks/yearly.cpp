#include "quern/stocks/yearly.h"

namespace quern::stocks {

Dataset yearly(const Prices& prices, const YearlyOptions& options) {
  prices.expect_dates();
  const Role close = options.adjusted ? Role::AdjClose : Role::Close;
  const Dataset rows = prices.rows({Role::Open, close}, "year(" + prices.day() + ") as year");
  return prices
      .aggregate(rows, "year",
                 "count(*) as days, sum(open) as open_sum, sum(" + std::string(role_name(close)) +
                     ") as close_sum")
      .select("*, close_sum - open_sum as gain")
      .select("*, 100 * gain / open_sum as gain_pct");
}

}  // namespace quern::stocks
