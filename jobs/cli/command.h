#pragma once

// Commands and their options as plain data. Parsing and help follow from these descriptions.

#include <functional>
#include <string>
#include <vector>

#include "catalog/entry.h"
#include "quern/context.h"

namespace quern::cli {

using catalog::Option;
using catalog::OptionGroup;

/// How the details of a command that reads inputs begin.
constexpr const char* input_help =
    "An INPUT is a file, a folder, a quoted glob, a table, a database's URL, or - for standard "
    "input. ";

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

std::vector<Option> all_options(const Command& command);

/// Such as "--risk-free".
std::string flag_of(const Option& option);

/// Such as "-o, --output PATH".
std::string label_of(const Option& option);

/// The hint for a mistake that has no better one.
std::string see_help(const Command& command);

/// Prints `text` on the standard output of rank 0.
void show(const Context& context, const std::string& text);

Command query_command();
Command sql_command();
Command schema_command();
Command status_command();
std::vector<Command> table_commands();
std::vector<Command> serve_commands();

}  // namespace quern::cli
