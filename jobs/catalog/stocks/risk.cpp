#include "quern/stocks/risk.h"

#include <memory>

#include "catalog/plot/pictures.h"
#include "catalog/stocks/stock_job.h"
#include "quern/options.h"

namespace quern::catalog {

Entry risk_entry() {
  const auto options = std::make_shared<stocks::RiskOptions>();
  return stock_entry(
      {.name = "risk",
       .summary = "Measure each symbol's growth, volatility and worst fall",
       .details =
           "The result has a row for each symbol: how many returns it has, their yearly "
           "growth, volatility and Sharpe ratio, and the worst fall from a peak. It uses the "
           "adjusted close if there is one.",
       .groups =
           {{"Job",
             {{"periods", "N", "How many rows make a year. Default: 252, and they must be daily",
               [options](const std::string& text) { options->periods = parse_number(text); }},
              {"risk_free", "RATE", "The yearly rate without risk, such as 0.04. Default: 0",
               [options](const std::string& text) { options->risk_free = parse_number(text); }}}}}},
      {.plan = [options](const stocks::Prices& prices) { return stocks::risk(prices, *options); },
       .draw = draw_risk,
       .prepare = [options](stocks::PriceOptions&) { check(*options); }});
}

}  // namespace quern::catalog
