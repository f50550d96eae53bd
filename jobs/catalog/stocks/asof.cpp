#include "quern/stocks/asof.h"

#include <memory>

#include "catalog/stocks/trades_and_quotes.h"
#include "quern/options.h"

namespace quern::catalog {

Entry asof_entry() {
  struct Options {
    AsofOptions match;
    bool is_same_day = false;
  };
  const auto options = std::make_shared<Options>();
  return quote_entry(
      {.name = "asof",
       .summary = "Put the latest quote beside each trade",
       .details = "The result has the trades' columns and then the quotes', sorted by symbol and "
                  "time. Of tied quotes the last counts, and a trade with no quote stays.",
       .groups = {{"Job",
                   {{"tolerance", "SPAN", "How old a quote may be, such as 5s. Default: any age",
                     store(options->match.tolerance)},
                    {"strict", "", "Match only quotes before a trade, and none at its time",
                     turn_on(options->match.strict)},
                    {"lag", "SPAN", "Match as of so long before each trade",
                     store(options->match.lag)},
                    {"forward", "",
                     "Match the next quote, and not the latest. " + setting("lag") +
                         " then counts forward too",
                     turn_on(options->match.forward)},
                    {"same_day", "", "Match only quotes of the trade's day",
                     turn_on(options->is_same_day)}}}}},
      {.plan =
           [options](const stocks::Prices& trades, const stocks::Prices& quotes) {
             return stocks::asof(trades, quotes, options->match, options->is_same_day);
           },
       .prepare = [options](stocks::PriceOptions&) { stocks::check(options->match); }});
}

}  // namespace quern::catalog
