#include "quern/stocks/asof.h"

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

struct AsofState {
  Side trades;
  Side quotes;
  AsofOptions options;
  std::string right_option;
  Job job;
};

// --symbols and --from choose trades. A quote from before the first day may still be the latest.
OptionGroup quote_options(stocks::PriceOptions& options) {
  OptionGroup group = price_options(options);
  std::erase_if(group.options,
                [](const Option& o) { return o.name != "role" && o.name != "where"; });
  const OptionGroup reading = reading_options(options.read);
  group.options.insert(group.options.end(), reading.options.begin(), reading.options.end());
  group.title = "Roles, --where and reading";
  return group;
}

// The names of two lone files, such as trades.csv and quotes.csv, would match nothing.
void check_symbols(const AsofState& state, const stocks::Prices& trades,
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

Dataset plan(Context& context, const AsofState& state) {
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
  check_symbols(state, trades, quotes);
  return stocks::asof(trades, quotes, state.options);
}

}  // namespace

Command asof_command() {
  const auto state = std::make_shared<AsofState>();
  state->quotes.options.read.input_name = "right";
  Command command{
      .name = "asof",
      .summary = "Put the latest quote beside each trade",
      .details = std::string(input_help) +
                 "It holds the trades. The result has the trades' "
                 "columns and then the quotes', sorted by symbol and time. Of tied quotes the last "
                 "counts, and a trade with no quote stays.",
      .examples = {"quern asof trades.csv --quotes quotes.csv -o joined.csv",
                   "quern asof trades/ --quotes quotes/ --tolerance 5s --right-where 'bid > 0'"},
      .add_input = append(state->trades.inputs)};
  command.groups = {
      {"Job",
       {{.name = "quotes",
         .value_name = "INPUT",
         .help = "The quotes. Needed",
         .set = append(state->quotes.inputs),
         .repeats = true},
        {"tolerance", "SPAN", "How old a quote may be, such as 5s. Default: any age",
         store(state->options.tolerance)},
        {"strict", "", "Match only quotes before a trade, and none at its time",
         turn_on(state->options.strict)}}},
      price_options(state->trades.options),
      reading_options(state->trades.options.read),
      right_twins(quote_options(state->quotes.options), "--quotes", state->right_option)};
  command.groups.back().in_short = "Each of these has a twin, such as --right-role";
  state->job.add_options_to(command);
  command.run = [state](Context& context) {
    if (state->quotes.inputs.empty()) {
      throw Error::usage("the quotes are needed", "name them with --quotes INPUT");
    }
    stocks::check(state->options);

    state->job.run(context, [&] {
      return Job::Plan{.result = plan(context, *state),
                       .rows = Job::Rows::AfterReading,
                       .if_empty = why_empty(state->trades.options)};
    });
  };
  return command;
}

}  // namespace quern::cli
