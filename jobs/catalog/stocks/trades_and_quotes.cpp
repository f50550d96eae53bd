#include "catalog/stocks/trades_and_quotes.h"

#include <filesystem>
#include <memory>

#include "catalog/input_options.h"
#include "catalog/report.h"
#include "catalog/stocks/stock_job.h"
#include "quern/error.h"
#include "quern/options.h"

namespace quern::catalog {
namespace {

struct QuoteState {
  Side trades;
  Side quotes;
  std::string right_option;
};

// The names of two lone files, such as trades.csv and quotes.csv, would match nothing.
void check_symbols(const QuoteState& state, const stocks::Prices& trades,
                   const stocks::Prices& quotes) {
  const auto is_lone = [](const Side& side, const stocks::Prices& prices) {
    return !prices.has(stocks::Role::Symbol) && side.input.paths.size() == 1 &&
           (side.input.paths[0] == "-" || std::filesystem::is_regular_file(side.input.paths[0]));
  };
  const auto name = [](const Side& side) {
    const std::filesystem::path path = side.input.paths[0];
    return (path.extension() == ".gz" || path.extension() == ".zst" ? path.stem() : path).stem();
  };
  if (is_lone(state.trades, trades) && is_lone(state.quotes, quotes) &&
      name(state.trades) != name(state.quotes)) {
    throw Error("neither file has a column of symbols, and their names differ",
                "if they are of one symbol, add " +
                    setting("role", "symbol='X'", Setting::Form::DoubleQuoted) + " " +
                    setting("right_role", "symbol='X'", Setting::Form::DoubleQuoted));
  }
}

// The filters choose trades. A quote from before the first day may still be the latest.
Dataset plan_on_both(Context& context, const QuoteState& state, const QuoteJob& job,
                     const Note& note) {
  const auto open = [&](const Side& side, const char* label, bool midnight_is_date) {
    stocks::PriceOptions options = side.options;
    options.symbols = state.trades.options.symbols;
    options.needs_all_symbols = &side == &state.trades;
    options.midnight_is_date = midnight_is_date;
    options.needs_time_of_day = true;
    options.on_roles = [note, label](const stocks::Roles& roles) {
      note(label + roles_line(roles));
    };
    return stocks::Prices(context, side.input, options);
  };
  // Midnights stand for days only if they do on both sides. A pipe's first rows are kept only while
  // something reads it, so each is opened anew before its first opening goes.
  stocks::Prices trades = open(state.trades, "trades' ", true);
  stocks::Prices quotes = open(state.quotes, "quotes' ", true);
  if (trades.time_type() != Type::Date || quotes.time_type() != Type::Date) {
    trades = open(state.trades, "trades' ", false);
    quotes = open(state.quotes, "quotes' ", false);
  }
  if (!trades.options().zone.empty()) {
    quotes = open_beside(trades, state.quotes.input, quotes.options());
  }
  check_symbols(state, trades, quotes);
  return job.plan(trades, quotes);
}

}  // namespace

Entry quote_entry(Entry entry, QuoteJob job) {
  const auto state = std::make_shared<QuoteState>();
  entry.details.insert(0, "The input holds the trades. ");
  entry.input = &state->trades.input;
  std::vector<Option>& own = entry.groups[0].options;
  own.insert(own.begin(), input_option("quotes", "The quotes. Needed", state->quotes.input));
  entry.groups.insert(
      entry.groups.end(),
      {price_options(state->trades.options), reading_options(state->trades.options.read),
       right_price_options(state->quotes.options, "quotes", state->right_option)});
  entry.plan = [state, job = std::move(job)](Context& context, const Note& note) {
    if (state->quotes.input.empty()) {
      throw Error::usage("the quotes are needed", "name them with " + setting("quotes", "INPUT"));
    }
    job.prepare(state->trades.options);
    return Planned{.result = plan_on_both(context, *state, job, note),
                   .if_empty = why_empty(state->trades.options)};
  };
  return entry;
}

}  // namespace quern::catalog
