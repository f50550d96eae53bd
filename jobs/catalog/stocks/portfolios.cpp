#include "quern/stocks/portfolios.h"

#include <memory>

#include "catalog/plot/pictures.h"
#include "catalog/stocks/stock_job.h"
#include "quern/options.h"

namespace quern::catalog {

Entry portfolios_entry() {
  const auto options = std::make_shared<stocks::PortfolioOptions>();
  return stock_entry(
      {.name = "portfolios",
       .summary = "Sort symbols into groups by a signal, and follow each group's next return",
       .details = "The result has a row for each period and group, of which 1 has the lowest "
                  "signals: its members, those that were lost, and their mean return. Each EXPR "
                  "runs along a symbol's rows, and is taken at its last row of the period before. "
                  "In it, close is the adjusted close if there is one, and raw_close the other.",
       .groups =
           {{"Job",
             {{"signal", "EXPR", "What to sort by. Needed", store(options->signal)},
              {"every", "PERIOD", "How often to sort anew: 1d, 1w, 3mo... Default: 1mo",
               store(options->every)},
              {"groups", "N", "How many groups. Default: 10",
               [options](const std::string& text) { options->groups = parse_count(text, 1); }},
              {"among", "EXPR", "A condition that members must pass", store(options->among)},
              {"breakpoints", "EXPR", "A condition for the members whose signals set the cuts",
               store(options->breakpoints)},
              {"weight", "EXPR", "A member's weight, such as raw_close * shares. Default: equal",
               store(options->weight)},
              {"lost_return", "R",
               "The return of a member with no row in the period, such as -0.3. Default: 0",
               [options](const std::string& text) {
                 options->lost_return = parse_number(text);
               }}}}}},
      {.plan =
           [options](const stocks::Prices& prices) { return stocks::portfolios(prices, *options); },
       .draw =
           [options](const Dataset& result) { return draw_portfolios(result, options->groups); },
       .prepare = [options](stocks::PriceOptions&) { check(*options); }});
}

}  // namespace quern::catalog
