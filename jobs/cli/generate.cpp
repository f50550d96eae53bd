#include "quern/stocks/generate.h"

#include <fmt/core.h>

#include <memory>

#include "cli/job.h"
#include "cli/values.h"
#include "quern/error.h"

namespace quern::cli {
namespace {

using stocks::GenerateOptions;

GenerateOptions::Order parse_order(const std::string& text) {
  if (text != "symbol" && text != "date") {
    throw Error::usage("the order is symbol or date, not " + in_quotes(text));
  }
  return text == "symbol" ? GenerateOptions::Order::Symbol : GenerateOptions::Order::Date;
}

OptionGroup data_options(GenerateOptions& options) {
  return {"Data",
          {
              {"symbols", "N", fmt::format("How many symbols. Default: {}", options.symbols),
               [&](const std::string& text) { options.symbols = parse_count(text, 1); }},
              {"days", "N", fmt::format("How many trading days. Default: {}", options.days),
               [&](const std::string& text) { options.days = parse_count(text, 1); }},
              {"order", "symbol|date", "What the rows are sorted by first. Default: symbol",
               [&](const std::string& text) { options.order = parse_order(text); }},
              {"seed", "N", fmt::format("Picks the random prices. Default: {}", options.seed),
               [&](const std::string& text) { options.seed = parse_count(text, 0); }},
          }};
}

}  // namespace

Command generate_prices_command() {
  const auto options = std::make_shared<GenerateOptions>();
  const auto job = std::make_shared<Job>();
  Command command;
  command.name = "generate prices";
  command.summary = "Make up daily prices, of any size";
  command.details =
      "The result has a row for each symbol and weekday from 2000-01-03, of about 56 bytes as CSV. "
      "The same options give the same bytes on any machine.";
  command.examples = {
      "quern generate prices -o prices.csv",
      "quern generate prices --symbols 4000 --days 5000 --order date -o big.csv",
  };
  command.groups = {data_options(*options)};
  job->add_options_to(command);
  command.run = [options, job](Context& context) {
    job->run(context, [&] {
      return Job::Plan{stocks::generate_prices(context, *options), Job::Rows::WhileReading};
    });
  };
  return command;
}

}  // namespace quern::cli
