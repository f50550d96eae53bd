#include "quern/stocks/beta.h"

#include <memory>

#include "catalog/input_options.h"
#include "catalog/plot/pictures.h"
#include "catalog/stocks/stock_job.h"
#include "quern/options.h"

namespace quern::catalog {

Entry beta_entry() {
  const auto options = std::make_shared<stocks::BetaOptions>();
  const auto market = std::make_shared<SecondInput>(
      "market_input", "Take the market's closes from this input", "market's");
  const auto prepare = [options, market](stocks::PriceOptions& prices) {
    check(*options);
    if (market->input.empty() && options->market.empty()) {
      throw Error::usage("the market is needed", "name its symbol with " + setting("market") +
                                                     ", or its input with " +
                                                     setting("market_input"));
    }
    if (market->input.empty() && !prices.symbols.empty()) {
      prices.symbols.push_back(options->market);
    }
    market->options.from = prices.from;
    market->options.to = prices.to;
    market->options.duplicates = prices.duplicates;
    market->options.calendar = prices.calendar;
    market->options.is_stamped_at_end = prices.is_stamped_at_end;
  };
  const auto plan = [options, market](const stocks::Prices& prices) {
    if (market->input.empty()) {
      return stocks::beta(prices, *options);
    }
    return stocks::beta(prices, open_beside(prices, market->input, market->options), *options);
  };
  return stock_entry(
      {.name = "beta",
       .summary = "Regress each symbol's daily returns on the market's",
       .details = "The result has a row for each symbol but the market: the days that both have, "
                  "the daily alpha, the beta with its standard error, and R squared. It uses the "
                  "adjusted close if there is one.",
       .groups =
           {{"Job",
             {{"market", "SYMBOL",
               "The market's symbol. Needed, unless " + setting("market_input") + " has no other",
               store(options->market)},
              {"risk_free", "RATE", "The yearly rate without risk, such as 0.04. Default: 0",
               [options](const std::string& text) { options->risk_free = parse_number(text); }},
              {"window", "N", "Give a row for each day, of the last N market days",
               [options](const std::string& text) { options->window = parse_count(text, 2); }},
              {"min_overlap", "N",
               "With fewer days the results are null. Default: four fifths of the window",
               [options](const std::string& text) {
                 options->min_overlap = parse_count(text, 0);
               }}}}}},
      {.plan = plan,
       .draw =
           [options](const Dataset& result) {
             return options->window == 0
                        ? draw_betas(result)
                        : draw_line(result, "beta",
                                    "Beta over " + std::to_string(options->window) + " days",
                                    "Beta");
           },
       .prepare = prepare,
       .second = market});
}

}  // namespace quern::catalog
