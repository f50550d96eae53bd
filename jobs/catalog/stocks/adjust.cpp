#include "quern/stocks/adjust.h"

#include <memory>

#include "catalog/plot/pictures.h"
#include "catalog/stocks/stock_job.h"
#include "quern/options.h"

namespace quern::catalog {

Entry adjust_entry() {
  const auto options = std::make_shared<stocks::AdjustOptions>();
  const auto actions = std::make_shared<SecondInput>(
      "actions", "Rows of a symbol, an ex-date, a split such as 2 or 1:10, and a dividend. Needed",
      "actions'");
  const auto choose = [options](const std::string& text) {
    if (text != "splits" && text != "dividends") {
      throw Error::usage("the choice is splits or dividends, not " + in_quotes(text));
    }
    *options = {.splits = text == "splits", .dividends = text == "dividends"};
  };
  return stock_entry(
      {.name = "adjust",
       .summary = "Adjust raw prices for splits and dividends",
       .details = "The result has its prices and volumes as they would be in today's shares, with "
                  "dividends put back in, and the factor on the prices.",
       .groups = {{"Job",
                   {{"only", "KIND", "Adjust only for splits, or only for dividends", choose}}}}},
      {.plan =
           [options, actions](const stocks::Prices& prices) {
             return stocks::adjust(
                 prices, stocks::read_actions(prices.context(), actions->input, actions->options),
                 *options);
           },
       .draw =
           [](const Dataset& result) {
             return draw_line(result, find_field(result.schema(), "close") ? "close" : "price",
                              "Adjusted prices", "Price");
           },
       .prepare =
           [actions](stocks::PriceOptions&) {
             if (actions->input.empty()) {
               throw Error::usage("the actions are needed",
                                  "name them with " + setting("actions", "INPUT"));
             }
           },
       .second = actions});
}

}  // namespace quern::catalog
