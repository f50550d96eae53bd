// The only file that includes CLI11, which is slow to compile.

#include "cli/arguments.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <optional>

#include "cli/config.h"
#include "quern/error.h"

namespace quern::cli {
namespace {

void declare(CLI::App& app, const Option& option) {
  const std::string names = (option.name == "output" ? "-o," : "") + flag_of(option);
  CLI::Option* declared = option.value_name.empty() ? app.add_flag(names) : app.add_option(names);
  declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void apply_given(const Option& option, const Given& given) {
  try {
    catalog::apply(option, given.values);
  } catch (const Error& error) {
    throw error.at(given.place);
  }
}

[[noreturn]] void fail_unknown_option(const Command& command, const std::string& word) {
  std::vector<std::string> names = {"--help"};
  for (const Option& option : all_options(command)) {
    names.push_back(flag_of(option));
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
    } else if (!options_ended && word.size() > 1 && word[0] == '-' &&
               word.find('\n') == std::string::npos) {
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

// Returns nothing if `words` ask for help.
std::optional<GivenOptions> parse_words(const Command& command,
                                        std::span<const std::string> words) {
  const std::vector<Option> options = all_options(command);
  CLI::App app;
  app.allow_extras();
  for (const Option& option : options) {
    declare(app, option);
  }
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return std::nullopt;
  } catch (const CLI::ArgumentMismatch&) {
    throw Error::usage(printable(words.back()) + " needs a value", see_help(command));
  } catch (const CLI::ParseError& error) {
    throw Error::usage(printable(error.what()), see_help(command));
  }
  GivenOptions given;
  if (auto inputs = inputs_among(command, app.remaining()); !inputs.empty()) {
    given[inputs_key] = {"", std::move(inputs)};
  }
  for (const Option& option : options) {
    if (const auto& values = app.get_option(flag_of(option))->results(); !values.empty()) {
      given[option.name] = {flag_of(option), values};
    }
  }
  return given;
}

}  // namespace

bool apply_arguments(const Command& command, std::span<const std::string> words) {
  std::optional<GivenOptions> parsed = parse_words(command, words);
  if (!parsed) {
    return false;
  }
  GivenOptions& given = *parsed;
  if (given.contains(config_option)) {
    given.merge(read_config(command, given[config_option].values[0]));  // adds only what it lacks
  }
  std::vector<Option> options = all_options(command);
  // Others may read a file.
  std::ranges::stable_partition(
      options, [](const Option& each) { return each.name == "within" || each.name == "except"; });
  for (const Option& option : options) {
    apply_given(option, given[option.name]);
    for (const std::string& value : given[option.name].values) {
      if (command.on_option) {
        command.on_option(option, value);
      }
    }
  }
  const std::vector<std::string>& inputs = given[inputs_key].values;
  if (command.add_input && command.needs_input && inputs.empty()) {
    throw Error::usage(command.name + (command.input_name == "DIR"
                                           ? " needs a folder"
                                           : " needs an input: a file, a folder or a quoted glob"),
                       see_help(command));
  }
  for (const std::string& input : inputs) {
    command.add_input(input);
  }
  return true;
}

}  // namespace quern::cli
