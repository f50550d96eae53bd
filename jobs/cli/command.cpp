#include "cli/command.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

namespace quern::cli {

std::vector<Option> all_options(const Command& command) {
  return catalog::all_options(command.groups);
}

std::string flag_of(const Option& option) {
  std::string flag = "--" + option.name;
  std::ranges::replace(flag, '_', '-');
  return flag;
}

std::string label_of(const Option& option) {
  return fmt::format("{}{} {}", option.name == "output" ? "-o, " : "", flag_of(option),
                     option.value_name);
}

std::string see_help(const Command& command) { return "see quern " + command.name + " --help"; }

void show(const Context& context, const std::string& text) {
  if (context.rank() == 0) {
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  }
}

}  // namespace quern::cli
