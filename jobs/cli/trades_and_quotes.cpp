#include "cli/trades_and_quotes.h"

#include <filesystem>
#include <memory>

#include "cli/input_options.h"
#include "cli/job.h"
#include "cli/report.h"
#include "quern/error.h"
#include "quern/options.h"

namespace quern::cli {
namespace {

struct Side {
  std::vector<std::string> inputs;
  stocks::PriceOptions options;
};

struct QuoteState {
  Side trades;
  Side quotes;
  std::string right_option;
  Job job;
};

// The names of two lone files, such as trades.csv and quotes.csv, would match nothing.
void check_symbols(const QuoteState& state, const stocks::Prices& trades,
                   const stocks::Prices& quotes) {
  const auto is_lone = [](const Side& side, const stocks::Prices& prices) {
    return !prices.has(stocks::Role::Symbol) && side.inputs.size() == 1 &&
           (side.inputs[0] == "-" || std::filesystem::is_regular_file(side.inputs[0]));
  };
  const auto name = [](const Side& side) {
    const std::filesystem::path path = side.inputs[0];
    return (path.extension() == ".gz" || path.extension() == ".zst" ? path.stem() : path).stem();
  };
  if (is_lone(state.trades, trades) && is_lone(state.quotes, quotes) &&
      name(state.trades) != name(state.quotes)) {
    throw Error("neither file has a column of symbols, and their names differ",
                R"(if they are of one symbol, add --role "symbol='X'" --right-role "symbol='X'")");
  }
}

// --symbols and --from choose trades. A quote from before the first day may still be the latest.
Dataset plan_on_both(Context& context, const QuoteState& state, const QuoteJob& job) {
  const auto open = [&](const Side& side, const char* label, bool midnight_is_date) {
    stocks::PriceOptions options = side.options;
    options.symbols = state.trades.options.symbols;
    options.needs_all_symbols = &side == &state.trades;
    options.midnight_is_date = midnight_is_date;
    options.needs_time_of_day = true;
    options.on_roles = [&context, &state, label](const stocks::Roles& roles) {
      state.job.note(context, label + roles_line(roles));
    };
    return stocks::Prices(context, side.inputs, options);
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
    quotes = open_beside(trades, state.quotes.inputs, quotes.options());
  }
  check_symbols(state, trades, quotes);
  return job.plan(trades, quotes);
}

}  // namespace

Command quote_command(Command command, QuoteJob job) {
  const auto state = std::make_shared<QuoteState>();
  command.details.insert(0, std::string(input_help) + "It holds the trades. ");
  command.add_input = append(state->trades.inputs);
  std::vector<Option>& own = command.groups[0].options;
  own.insert(own.begin(), {.name = "quotes",
                           .value_name = "INPUT",
                           .help = "The quotes. Needed",
                           .set = append(state->quotes.inputs),
                           .repeats = true});
  command.groups.insert(
      command.groups.end(),
      {price_options(state->trades.options), reading_options(state->trades.options.read),
       right_price_options(state->quotes.options, "--quotes", state->right_option)});
  state->job.add_options_to(command);
  command.run = [state, job = std::move(job)](Context& context) {
    if (state->quotes.inputs.empty()) {
      throw Error::usage("the quotes are needed", "name them with --quotes INPUT");
    }
    job.prepare(state->trades.options);
    state->job.run(context, [&] {
      return Job::Plan{.result = plan_on_both(context, *state, job),
                       .rows = Job::Rows::AfterReading,
                       .if_empty = why_empty(state->trades.options)};
    });
  };
  return command;
}

}  // namespace quern::cli
