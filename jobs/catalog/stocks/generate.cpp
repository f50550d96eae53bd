#include "quern/stocks/generate.h"

#include <fmt/format.h>

#include <memory>

#include "catalog/entry.h"
#include "quern/error.h"
#include "quern/options.h"

namespace quern::catalog {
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
Entry generator(Entry entry, Dataset (*generate)(Context&, const Options&)) {
  const auto options = std::make_shared<Options>();
  entry.details += " The same options give the same bytes on any machine.";
  entry.groups = {data_options(*options)};
  entry.plan = [=](Context& context, const Note&) { return Planned{generate(context, *options)}; };
  return entry;
}

}  // namespace

Entry generate_prices_entry() {
  return generator(
      {.name = "generate prices",
       .summary = "Make up daily prices, of any size",
       .details = "The result has a row for each symbol and weekday from 2000-01-03, of about 56 "
                  "bytes as CSV."},
      stocks::generate_prices);
}

Entry generate_trades_entry() {
  return generator({.name = "generate trades",
                    .summary = "Make up trades, most of them in a few symbols",
                    .details = "The result has 1,000 rows for each symbol and day, on average."},
                   stocks::generate_trades);
}

Entry generate_quotes_entry() {
  return generator({.name = "generate quotes",
                    .summary = "Make up the quotes that go with those trades",
                    .details = "The result has 4,000 rows for each symbol and day, on average."},
                   stocks::generate_quotes);
}

}  // namespace quern::catalog
