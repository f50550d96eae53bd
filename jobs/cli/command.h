#pragma once

// Commands and their options as plain data. Parsing and help follow from these descriptions.

#include <functional>
#include <string>
#include <vector>

#include "quern/context.h"
#include "quern/options.h"

namespace quern::cli {

struct Option {
  std::string name;        ///< without the dashes
  std::string value_name;  ///< such as "SIZE"; empty for a flag
  std::string help;
  Setter set;
  bool repeats = false;
  char letter = 0;  ///< of the short form, if there is one
};

/// Options under one heading of the help.
struct OptionGroup {
  std::string title;
  std::vector<Option> options;
  std::string in_short = {};  ///< what the help says in place of listing them, if anything
};

/// The setters write to state that `run` owns.
struct Command {
  std::string name;  ///< one word or more, such as "generate prices"
  std::string summary;
  std::string details;
  std::vector<std::string> examples;
  Setter add_input = {};  ///< empty if the command takes no inputs
  std::vector<OptionGroup> groups = {};
  std::function<void(Context&)> run = {};
  std::string input_name = "INPUT...";
  /// Hears of each option that is given, as well as its setter.
  std::function<void(const Option& option, const std::string& value)> on_option = {};
  /// If not, it runs on one process, and without MPI.
  bool uses_ranks = true;
  bool needs_input = true;
};

/// Checks the syntax too. `target` must outlive it.
Setter store_clause(std::string& target, Clause clause);

std::vector<Option> all_options(const Command& command);

/// Such as "-o, --output PATH".
std::string label_of(const Option& option);

/// The hint for a mistake that has no better one.
std::string see_help(const Command& command);

Command yearly_command();
Command changes_command();
Command moving_command();
Command bars_command();
Command asof_command();
Command risk_command();
Command check_command();
Command adjust_command();
Command returns_command();
Command beta_command();
Command correlations_command();
Command portfolios_command();
Command realized_command();
Command spreads_command();
Command query_command();
Command sql_command();
Command stream_command();
Command schema_command();
Command import_command();
Command status_command();
std::vector<Command> table_commands();
Command generate_prices_command();
Command generate_trades_command();
Command generate_quotes_command();

}  // namespace quern::cli
