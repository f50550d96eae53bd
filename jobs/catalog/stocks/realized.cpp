#include "quern/stocks/realized.h"

#include <memory>

#include "catalog/plot/pictures.h"
#include "catalog/stocks/stock_job.h"
#include "quern/options.h"

namespace quern::catalog {

Entry realized_entry() {
  struct Options {
    stocks::RealizedOptions marks;
    std::string hours;
  };
  const auto options = std::make_shared<Options>();
  return stock_entry(
      {.name = "realized",
       .summary = "Measure each day's realized variance from trades or bars",
       .details =
           "The result has a row for each symbol and day: how many returns lie between its marks, "
           "how many of them saw a price, and the sum of the squares of their logarithms.",
       .groups = {{"Job",
                   {{"every", "PERIOD", "The time between marks, such as 5m. Needed",
                     store(options->marks.every)},
                    {"hours", "FROM-TO",
                     "The hours of trading, such as 09:30-16:00. Needed, or else " +
                         setting("calendar"),
                     store(options->hours)}}}}},
      {.plan =
           [options](const stocks::Prices& prices) {
             return stocks::realized(prices, options->marks);
           },
       .draw =
           [](const Dataset& result) {
             return draw_line(result, "100 * sqrt(variance)", "Realized volatility",
                              "Volatility (% a day)");
           },
       .prepare =
           [options](stocks::PriceOptions& prices) {
             check(options->marks);
             prices.hours = options->hours;
             prices.needs_time_of_day = true;
           }});
}

}  // namespace quern::catalog
