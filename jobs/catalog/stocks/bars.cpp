#include "quern/stocks/bars.h"

#include <memory>

#include "catalog/plot/pictures.h"
#include "catalog/stocks/stock_job.h"
#include "quern/clock.h"
#include "quern/options.h"

namespace quern::catalog {

Entry bars_entry() {
  struct Options {
    stocks::BarOptions bars;
    std::string zone;
  };
  const auto options = std::make_shared<Options>();
  const auto prepare = [options](stocks::PriceOptions& prices) {
    check(options->bars);
    options->zone = prices.zone;
    prices.hours = options->bars.hours;
    prices.midnight_is_date = options->bars.hours.empty();
    prices.needs_time_of_day = parse_period(options->bars.every)->is_below_a_day();
  };
  return stock_entry(
      {.name = "bars",
       .summary = "Make bars of any length from trades or from finer bars",
       .details =
           "The result has a row for each symbol and period with any trading: its start, open, "
           "high, low, close and volume, and from trades the mean price by volume, vwap. An "
           "adjusted close is carried along.",
       .groups = {{"Job",
                   {{"every", "PERIOD", "A bar's length: 30s, 5m, 1h, 1d, 1w, 1mo, 1y... Needed",
                     store(options->bars.every)},
                    {"hours", "FROM-TO",
                     "Keep these hours, such as 09:30-16:00, and start bars at the open",
                     store(options->bars.hours)}}}}},
      {.plan =
           [options](const stocks::Prices& prices) { return stocks::bars(prices, options->bars); },
       .draw =
           [options](const Dataset& result) {
             return draw_bars(result, options->bars.every, options->zone);
           },
       .prepare = prepare});
}

}  // namespace quern::catalog
