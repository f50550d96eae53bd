#include "quern/stocks/yearly.h"

#include <memory>

#include "catalog/plot/pictures.h"
#include "catalog/stocks/stock_job.h"
#include "quern/options.h"

namespace quern::catalog {

Entry yearly_entry() {
  const auto options = std::make_shared<stocks::YearlyOptions>();
  Entry entry;
  entry.name = "yearly";
  entry.summary = "Sum each symbol's opens and closes by year";
  entry.details =
      "The result has a row for each symbol and "
      "year: the days counted, open_sum, close_sum, their difference as gain, and gain_pct, which "
      "is the gain as a percentage of open_sum.";
  entry.groups = {
      {"Job",
       {{"adjusted", "", "Sum the adjusted close in place of the close. The open stays unadjusted",
         turn_on(options->adjusted)}}}};
  return stock_entry(
      std::move(entry),
      {.plan = [options](const stocks::Prices& prices) { return stocks::yearly(prices, *options); },
       .draw = draw_yearly});
}

}  // namespace quern::catalog
