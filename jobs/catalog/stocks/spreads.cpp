#include "quern/stocks/spreads.h"

#include <memory>

#include "catalog/stocks/trades_and_quotes.h"
#include "quern/options.h"

namespace quern::catalog {

Entry spreads_entry() {
  const auto options = std::make_shared<stocks::SpreadOptions>();
  const auto hours = std::make_shared<std::string>();
  return quote_entry(
      {.name = "spreads",
       .summary = "Sign trades by their quotes, and measure spreads",
       .details =
           "The result has a row for each symbol and day: its trades, buys and sells, and the "
           "quoted and effective spreads, as fractions of the middle and weighted by value.",
       .groups =
           {{"Job",
             {{"tolerance", "SPAN",
               "How old a quote may be, such as 5s. Default: any age within the day",
               store(options->tolerance)},
              {"lag", "SPAN", "Take the quote of so long before each trade", store(options->lag)},
              {"horizon", "SPAN",
               "Add the realized spread and the impact, by the middle so much later",
               store(options->horizon)},
              {"exchange", "COLUMN",
               "Form the best bid and ask from the latest quote of each exchange in this column",
               store(options->exchange)},
              {"hours", "FROM-TO", "Keep the trades of these hours, such as 09:30-16:00",
               store(*hours)},
              {"rows", "", "Give each trade, and not each day", turn_on(options->rows)}}}}},
      {.plan =
           [options](const stocks::Prices& trades, const stocks::Prices& quotes) {
             return stocks::spreads(trades, quotes, *options);
           },
       .prepare =
           [options, hours](stocks::PriceOptions& trades) {
             check(*options);
             trades.hours = *hours;
           }});
}

}  // namespace quern::catalog
