#include "quern/stocks/check.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "catalog/stocks/stock_job.h"
#include "quern/options.h"

namespace quern::catalog {

Entry check_entry() {
  struct Options {
    stocks::CheckOptions check;
    std::vector<std::string> fatal;
  };
  const auto options = std::make_shared<Options>();
  const auto add_fatal = [options](const std::string& text) {
    for (std::string kind : parse_list(text)) {
      std::ranges::replace(kind, '-', '_');
      if (kind == "all") {
        options->fatal.assign(stocks::kinds_of_flaw.begin(), stocks::kinds_of_flaw.end());
      } else if (std::ranges::count(stocks::kinds_of_flaw, kind) != 0) {
        options->fatal.push_back(kind);
      } else {
        throw Error::usage(
            "there is no kind of flaw " + in_quotes(kind),
            fmt::format("the kinds are {}, and all", fmt::join(stocks::kinds_of_flaw, ", ")));
      }
    }
  };
  return stock_entry(
      {.name = "check",
       .summary = "Count what is wrong with each symbol's prices",
       .details = "The result has a row for each symbol: its rows, its first and last date, and "
                  "how many duplicates, missing days, missing prices, prices of 0 or less, prices "
                  "outside the day's range and jumps it has.",
       .groups =
           {{"Job",
             {{"jump", "RATIO",
               "A close of so many times the one before, or the inverse, is a jump. Default: 1.45",
               [options](const std::string& text) { options->check.jump = parse_number(text); }},
              {"rows", "", "List each flawed row and missing day, with its causes",
               turn_on(options->check.rows)},
              {.name = "fail",
               .value_name = "KINDS",
               .help = "After the result, fail if there is any of these flaws, which are "
                       "named as its columns; or all",
               .set = add_fatal,
               .repeats = true}}}}},
      {.plan =
           [options](const stocks::Prices& prices) {
             return stocks::check_prices(prices, options->check);
           },
       .prepare = [options](stocks::PriceOptions&) { check(options->check); },
       .review = [options]() -> std::function<void(const Dataset&)> {
         if (options->fatal.empty()) {
           return {};
         }
         return
             [options](const Dataset& result) { stocks::expect_no_flaws(result, options->fatal); };
       }});
}

}  // namespace quern::catalog
