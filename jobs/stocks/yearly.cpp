#include "quern/stocks/yearly.h"

namespace quern::stocks {

Dataset yearly(const Prices& prices, const YearlyOptions& options) {
  prices.expect_dates();
  const Role close = options.adjusted ? Role::AdjClose : Role::Close;
  return prices.rows({Role::Open, close})
      .group_by("symbol, year(time) as year")
      .aggregate("count(*) as days, sum(open) as open_sum, sum(" + std::string(role_name(close)) +
                 ") as close_sum")
      .select("*, close_sum - open_sum as gain")
      .select("*, 100 * gain / open_sum as gain_pct");
}

}  // namespace quern::stocks
