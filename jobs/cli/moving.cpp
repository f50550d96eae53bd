#include "quern/stocks/moving.h"

#include <memory>

#include "cli/plot/pictures.h"
#include "cli/stock_job.h"
#include "quern/options.h"

namespace quern::cli {

Command moving_command() {
  const auto options = std::make_shared<stocks::MovingOptions>();
  return stock_command(
      {.name = "moving",
       .summary = "Follow each symbol's closes with a moving window",
       .details = "The result has each close, adjusted if the input has such, with the mean, "
                  "standard deviation, least and greatest of the window that it ends.",
       .examples = {"quern moving prices/ --window 20",
                    "quern moving prices/ --window 90d --symbols KO --plot band.svg"},
       .groups = {{"Job",
                   {{"window", "W", "A number of rows, such as 20, or a span, such as 30d. Needed",
                     store(options->window)}}}}},
      {.plan = [options](const stocks::Prices& prices) { return stocks::moving(prices, *options); },
       .draw = [options](const Dataset& result) { return draw_moving(result, options->window); },
       .prepare = [options](stocks::PriceOptions&) { check(*options); }});
}

}  // namespace quern::cli
