#include "quern/stocks/correlations.h"

#include <memory>

#include "cli/plot/pictures.h"
#include "cli/stock_job.h"
#include "quern/options.h"

namespace quern::cli {

Command correlations_command() {
  const auto options = std::make_shared<stocks::CorrelationOptions>();
  return stock_command(
      {.name = "correlations",
       .summary = "Correlate the daily returns of every pair of symbols",
       .details = "The result has each pair once, with the days on which both have a return, and "
                  "the correlation over those. It uses the adjusted close if there is one.",
       .examples = {"quern correlations prices/ --from 2020-01-01 -o pairs.parquet",
                    "quern correlations prices/ --symbols KO,PEP,MCD --plot heat.png"},
       .groups = {{"Job",
                   {{"min-overlap", "N",
                     "With fewer days in common, a correlation is null. Default: 20",
                     [options](const std::string& text) {
                       options->min_overlap = parse_count(text, 0);
                     }}}}}},
      {.plan = [options](
                   const stocks::Prices& prices) { return stocks::correlations(prices, *options); },
       .draw = draw_correlations});
}

}  // namespace quern::cli
