#include "quern/stocks/correlations.h"

#include <memory>

#include "catalog/plot/pictures.h"
#include "catalog/stocks/stock_job.h"
#include "quern/options.h"

namespace quern::catalog {

Entry correlations_entry() {
  const auto options = std::make_shared<stocks::CorrelationOptions>();
  return stock_entry(
      {.name = "correlations",
       .summary = "Correlate the daily returns of every pair of symbols",
       .details = "The result has each pair once, with the days on which both have a return, and "
                  "the correlation over those. It uses the adjusted close if there is one.",
       .groups = {{"Job",
                   {{"min_overlap", "N",
                     "With fewer days in common, a correlation is null. Default: 20",
                     [options](const std::string& text) {
                       options->min_overlap = parse_count(text, 0);
                     }}}}}},
      {.plan = [options](
                   const stocks::Prices& prices) { return stocks::correlations(prices, *options); },
       .draw = draw_correlations});
}

}  // namespace quern::catalog
