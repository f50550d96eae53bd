#include "quern/stocks/adjust.h"

#include <memory>

#include "cli/plot/pictures.h"
#include "cli/stock_job.h"
#include "quern/options.h"

namespace quern::cli {

Command adjust_command() {
  const auto options = std::make_shared<stocks::AdjustOptions>();
  const auto actions = std::make_shared<SecondInput>(SecondInput{
      "actions", "Rows of a symbol, an ex-date, a split such as 2 or 1:10, and a dividend. Needed",
      "actions'"});
  const auto choose = [options](const std::string& text) {
    if (text != "splits" && text != "dividends") {
      throw Error::usage("the choice is splits or dividends, not " + in_quotes(text));
    }
    *options = {.splits = text == "splits", .dividends = text == "dividends"};
  };
  return stock_command(
      {.name = "adjust",
       .summary = "Adjust raw prices for splits and dividends",
       .details = "The result has its prices and volumes as they would be in today's shares, with "
                  "dividends put back in, and the factor on the prices.",
       .examples = {"quern adjust raw/ --actions actions.csv -o adjusted.parquet",
                    "quern adjust yahoo/ --actions dividends.csv --only dividends"},
       .groups = {{"Job",
                   {{"only", "KIND", "Adjust only for splits, or only for dividends", choose}}}}},
      {.plan =
           [options, actions](const stocks::Prices& prices) {
             return stocks::adjust(
                 prices, stocks::read_actions(prices.context(), actions->inputs, actions->options),
                 *options);
           },
       .draw =
           [](const Dataset& result) {
             return draw_line(result, find_field(result.schema(), "close") ? "close" : "price",
                              "Adjusted prices", "Price");
           },
       .prepare =
           [actions](stocks::PriceOptions&) {
             if (actions->inputs.empty()) {
               throw Error::usage("the actions are needed", "name them with --actions INPUT");
             }
           },
       .second = actions});
}

}  // namespace quern::cli
