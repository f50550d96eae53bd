#include "quern/stocks/generate.h"

#include <fmt/format.h>

#include <memory>

#include "cli/job.h"
#include "quern/error.h"
#include "quern/options.h"

namespace quern::cli {
namespace {

using stocks::GenerateOptions;

GenerateOptions::Order parse_order(const std::string& text) {
  if (text != "symbol" && text != "date") {
    throw Error::usage("the order is symbol or date, not " + in_quotes(text));
  }
  return text == "symbol" ? GenerateOptions::Order::Symbol : GenerateOptions::Order::Date;
}

template <class Options>
OptionGroup data_options(Options& options) {
  return {"Data",
          {
              {"symbols", "N", fmt::format("How many symbols. Default: {}", options.symbols),
               [&](const std::string& text) { options.symbols = parse_count(text, 1); }},
              {"days", "N", fmt::format("How many trading days. Default: {}", options.days),
               [&](const std::string& text) { options.days = parse_count(text, 1); }},
              {"order", "symbol|date",
               fmt::format("What the rows are sorted by first. Default: {}",
                           options.order == GenerateOptions::Order::Symbol ? "symbol" : "date"),
               [&](const std::string& text) { options.order = parse_order(text); }},
              {"seed", "N", fmt::format("Picks the random prices. Default: {}", options.seed),
               [&](const std::string& text) { options.seed = parse_count(text, 0); }},
          }};
}

template <class Options>
Command generator(Command command, Dataset (*generate)(Context&, const Options&)) {
  const auto options = std::make_shared<Options>();
  const auto job = std::make_shared<Job>();
  command.details += " The same options give the same bytes on any machine.";
  command.groups = {data_options(*options)};
  job->add_options_to(command);
  command.run = [=](Context& context) {
    job->run(context, [&] {
      return Job::Plan{generate(context, *options), Job::Rows::WhileReading};
    });
  };
  return command;
}

}  // namespace

Command generate_prices_command() {
  return generator(
      {.name = "generate prices",
       .summary = "Make up daily prices, of any size",
       .details = "The result has a row for each symbol and weekday from 2000-01-03, of about 56 "
                  "bytes as CSV.",
       .examples = {"quern generate prices -o prices.csv",
                    "quern generate prices --symbols 4000 --days 5000 --order date -o big.csv"}},
      stocks::generate_prices);
}

Command generate_trades_command() {
  return generator({.name = "generate trades",
                    .summary = "Make up trades, most of them in a few symbols",
                    .details = "The result has 1,000 rows for each symbol and day, on average.",
                    .examples = {"quern generate trades --symbols 1000 --days 20 -o trades.csv"}},
                   stocks::generate_trades);
}

Command generate_quotes_command() {
  return generator({.name = "generate quotes",
                    .summary = "Make up the quotes that go with those trades",
                    .details = "The result has 4,000 rows for each symbol and day, on average.",
                    .examples = {"quern generate quotes --symbols 1000 --days 5 -o quotes.csv"}},
                   stocks::generate_quotes);
}

}  // namespace quern::cli
