#include "quern/stocks/returns.h"

#include <fmt/format.h>

#include "stocks/periods.h"

namespace quern::stocks {

void check(const ReturnOptions& options) { detail::check_days(options.every); }

Dataset returns(const Prices& prices, const ReturnOptions& options) {
  check(options);
  prices.expect_dates();
  const Role close = prices.close_role();
  const Dataset rows = prices.rows(
      {close}, fmt::format("bucket({}, {}) as start", prices.date(), quote_text(options.every)));
  return prices
      .aggregate(
          rows, "start",
          fmt::format("max(time) as last, count(*) as closes, first({0}, time) as first_close, "
                      "last({0}, time) as close",
                      role_name(close)))
      .over("symbol", "start")
      .select(
          "*, coalesce(lag(close), first_close) as base, closes - if(row_number() = 1, 1, 0) as "
          "days")
      .select("symbol, start, last, case when days > 0 then close / base - 1 end as return, days");
}

}  // namespace quern::stocks
