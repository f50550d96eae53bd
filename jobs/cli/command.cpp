#include "cli/command.h"

#include <fmt/format.h>

namespace quern::cli {

std::vector<Option> all_options(const Command& command) {
  std::vector<Option> options;
  for (const OptionGroup& group : command.groups) {
    options.insert(options.end(), group.options.begin(), group.options.end());
  }
  return options;
}

std::string label_of(const Option& option) {
  return fmt::format("{}--{} {}", option.letter != 0 ? fmt::format("-{}, ", option.letter) : "",
                     option.name, option.value_name);
}

std::string see_help(const Command& command) { return "see quern " + command.name + " --help"; }

Setter store_clause(std::string& target, Clause clause) {
  return [&target, clause](const std::string& text) {
    check_syntax(text, clause);
    target = text;
  };
}

}  // namespace quern::cli
