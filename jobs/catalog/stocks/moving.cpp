#include "quern/stocks/moving.h"

#include <memory>

#include "catalog/plot/pictures.h"
#include "catalog/stocks/stock_job.h"
#include "quern/options.h"

namespace quern::catalog {

Entry moving_entry() {
  const auto options = std::make_shared<stocks::MovingOptions>();
  return stock_entry(
      {.name = "moving",
       .summary = "Follow each symbol's closes with a moving window",
       .details = "The result has each close, adjusted if the input has such, with the mean, "
                  "standard deviation, least and greatest of the window that it ends.",
       .groups = {{"Job",
                   {{"window", "W", "A number of rows, such as 20, or a span, such as 30d. Needed",
                     store(options->window)}}}}},
      {.plan = [options](const stocks::Prices& prices) { return stocks::moving(prices, *options); },
       .draw = [options](const Dataset& result) { return draw_moving(result, options->window); },
       .prepare = [options](stocks::PriceOptions&) { check(*options); }});
}

}  // namespace quern::catalog
