#include "quern/stocks/risk.h"

#include <memory>

#include "cli/plot/pictures.h"
#include "cli/stock_job.h"
#include "quern/options.h"

namespace quern::cli {

Command risk_command() {
  const auto options = std::make_shared<stocks::RiskOptions>();
  return stock_command(
      {.name = "risk",
       .summary = "Measure each symbol's growth, volatility and worst fall",
       .details =
           "The result has a row for each symbol: how many returns it has, their yearly "
           "growth, volatility and Sharpe ratio, and the worst fall from a peak. It uses the "
           "adjusted close if there is one.",
       .examples = {"quern risk prices/ --from 2020-01-01 --risk-free 0.04 --plot risk.pdf",
                    "quern risk bitcoin.csv --periods 365"},
       .groups =
           {{"Job",
             {{"periods", "N", "How many rows make a year. Default: 252, and they must be daily",
               [options](const std::string& text) { options->periods = parse_number(text); }},
              {"risk-free", "RATE", "The yearly rate without risk, such as 0.04. Default: 0",
               [options](const std::string& text) { options->risk_free = parse_number(text); }}}}}},
      {.plan = [options](const stocks::Prices& prices) { return stocks::risk(prices, *options); },
       .draw = draw_risk,
       .prepare = [options](stocks::PriceOptions&) { check(*options); }});
}

}  // namespace quern::cli
