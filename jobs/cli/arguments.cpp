// The only file that includes CLI11, which is slow to compile.

#include "cli/arguments.h"

#include <CLI/CLI.hpp>

#include "quern/error.h"

namespace quern::cli {
namespace {

std::string see_help(const Command& command) { return "see quern " + command.name + " --help"; }

void declare(CLI::App& app, const Option& option) {
  const std::string names =
      (option.letter != 0 ? std::string{'-', option.letter, ','} : "") + "--" + option.name;
  CLI::Option* declared = option.value_name.empty() ? app.add_flag(names) : app.add_option(names);
  declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void apply(const Option& option, const std::vector<std::string>& values) {
  const bool is_flag = option.value_name.empty();
  try {
    if (values.size() > 1 && !option.repeats && !is_flag) {
      throw Error::usage("this option is given more than once");
    }
    for (const std::string& value : values) {
      if (!is_flag && value.empty()) {
        throw Error::usage("the value is empty");
      }
      if (is_flag && value != "true") {
        throw Error::usage("this option takes no value");
      }
      option.set(is_flag ? "" : value);
    }
  } catch (const Error& error) {
    throw error.at("--" + option.name);
  }
}

[[noreturn]] void fail_unknown_option(const Command& command, const std::string& word) {
  std::vector<std::string> names = {"--help"};
  for (const OptionGroup& group : command.groups) {
    for (const Option& option : group.options) {
      names.push_back("--" + option.name);
    }
  }
  const std::string name = word.substr(0, word.find('='));
  const std::string suggestion = suggest(name, names);
  throw Error::usage(command.name + " has no option " + in_quotes(name),
                     suggestion.empty() ? see_help(command) : suggestion);
}

// `words` are those that no option took.
std::vector<std::string> inputs_among(const Command& command,
                                      const std::vector<std::string>& words) {
  std::vector<std::string> inputs;
  bool options_ended = false;
  for (const std::string& word : words) {
    if (!options_ended && word == "--") {
      options_ended = true;
    } else if (!options_ended && word.size() > 1 && word[0] == '-') {
      fail_unknown_option(command, word);
    } else if (!command.add_input) {
      throw Error::usage(command.name + " takes no input, but was given " + in_quotes(word),
                         see_help(command));
    } else {
      inputs.push_back(word);
    }
  }
  return inputs;
}

}  // namespace

bool apply_arguments(const Command& command, std::span<const std::string> words) {
  CLI::App app;
  app.allow_extras();
  for (const OptionGroup& group : command.groups) {
    for (const Option& option : group.options) {
      declare(app, option);
    }
  }
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return false;
  } catch (const CLI::ArgumentMismatch&) {
    throw Error::usage(printable(words.back()) + " needs a value", see_help(command));
  } catch (const CLI::ParseError& error) {
    throw Error::usage(printable(error.what()), see_help(command));
  }
  const std::vector<std::string> inputs = inputs_among(command, app.remaining());
  for (const OptionGroup& group : command.groups) {
    for (const Option& option : group.options) {
      apply(option, app.get_option("--" + option.name)->results());
    }
  }
  if (command.add_input && inputs.empty()) {
    throw Error::usage(command.name + " needs an input: a file, a folder or a quoted glob",
                       see_help(command));
  }
  for (const std::string& input : inputs) {
    command.add_input(input);
  }
  return true;
}

}  // namespace quern::cli
