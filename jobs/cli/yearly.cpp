#include "quern/stocks/yearly.h"

#include <memory>

#include "cli/plot/pictures.h"
#include "cli/stock_job.h"
#include "quern/options.h"

namespace quern::cli {

Command yearly_command() {
  const auto options = std::make_shared<stocks::YearlyOptions>();
  Command command;
  command.name = "yearly";
  command.summary = "Sum each symbol's opens and closes by year";
  command.details =
      "The result has a row for each symbol and "
      "year: the days counted, open_sum, close_sum, their difference as gain, and gain_pct, which "
      "is the gain as a percentage of open_sum.";
  command.examples = {
      "quern yearly prices.csv --plot gains.png",
      "quern yearly 'daily/*.csv' --symbols IBM,KO --from 2020-01-01 -o yearly.csv",
      "quern yearly dax.csv --role open=Erster --role close=Schlusskurs",
      "quern yearly prices/ --where \"volume > 0 and exchange = 'NYSE'\"",
      "mpirun -n 4 --bind-to none quern yearly prices/ -o yearly.csv",
  };
  command.groups = {
      {"Job",
       {{"adjusted", "", "Sum the adjusted close in place of the close. The open stays unadjusted",
         turn_on(options->adjusted)}}}};
  return stock_command(
      std::move(command),
      {.plan = [options](const stocks::Prices& prices) { return stocks::yearly(prices, *options); },
       .draw = draw_yearly});
}

}  // namespace quern::cli
