#include "quern/stocks/returns.h"

#include <memory>

#include "cli/plot/pictures.h"
#include "cli/stock_job.h"
#include "quern/options.h"

namespace quern::cli {

Command returns_command() {
  const auto options = std::make_shared<stocks::ReturnOptions>();
  return stock_command(
      {.name = "returns",
       .summary = "Compound each symbol's closes to weekly, monthly or yearly returns",
       .details = "The result has a row for each symbol and period: its start, the date of its "
                  "last close, the return since the last close before it, and the days between. It "
                  "uses the adjusted close if there is one.",
       .examples = {"quern returns prices/ --every 1mo -o monthly.csv",
                    "quern returns prices/ --every 1y --symbols KO --plot years.png"},
       .groups = {{"Job",
                   {{"every", "PERIOD", "1d, 1w, 1mo, 3mo, 1y... Needed",
                     store(options->every)}}}}},
      {.plan =
           [options](const stocks::Prices& prices) { return stocks::returns(prices, *options); },
       .draw = draw_changes,
       .prepare = [options](stocks::PriceOptions&) { check(*options); }});
}

}  // namespace quern::cli
