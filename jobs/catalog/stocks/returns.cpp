#include "quern/stocks/returns.h"

#include <memory>

#include "catalog/plot/pictures.h"
#include "catalog/stocks/stock_job.h"
#include "quern/options.h"

namespace quern::catalog {

Entry returns_entry() {
  const auto options = std::make_shared<stocks::ReturnOptions>();
  return stock_entry(
      {.name = "returns",
       .summary = "Compound each symbol's closes to weekly, monthly or yearly returns",
       .details = "The result has a row for each symbol and period: its start, the date of its "
                  "last close, the return since the last close before it, and the days between. It "
                  "uses the adjusted close if there is one.",
       .groups = {{"Job",
                   {{"every", "PERIOD", "1d, 1w, 1mo, 3mo, 1y... Needed",
                     store(options->every)}}}}},
      {.plan =
           [options](const stocks::Prices& prices) { return stocks::returns(prices, *options); },
       .draw = draw_changes,
       .prepare = [options](stocks::PriceOptions&) { check(*options); }});
}

}  // namespace quern::catalog
