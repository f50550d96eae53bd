#include "cli/config.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "quern/error.h"

namespace quern::cli {
namespace {

std::string place_of(const std::string& path, const toml::source_region& source) {
  return source.begin.line == 0 ? path : fmt::format("{}:{}", path, source.begin.line);
}

toml::table parse(const std::string& path) {
  // Every rank reads the file, and a pipe would tell each of them something else.
  if (std::error_code failure; !std::filesystem::is_regular_file(path, failure)) {
    throw Error::usage(fmt::format("cannot read {}: {}", printable(path),
                                   failure ? failure.message() : "it is not a regular file"))
        .at("--config");
  }
  try {
    return toml::parse_file(path);
  } catch (const toml::parse_error& error) {
    throw Error::usage(printable(error.description())).at(place_of(path, error.source()));
  }
}

std::vector<Option> keys_of(const Command& command) {
  std::vector<Option> keys = all_options(command);
  std::erase_if(keys, [](const Option& key) { return key.name == config_option; });
  if (command.add_input) {
    keys.push_back({inputs_key, "INPUT", "", command.add_input, true});
  }
  return keys;
}

const Option& find_key(const std::vector<Option>& keys, std::string_view written,
                       const Command& command) {
  std::string name(written);
  std::ranges::replace(name, '-', '_');
  if (const auto key = std::ranges::find(keys, name, &Option::name); key != keys.end()) {
    return *key;
  }
  std::vector<std::string> names(keys.size());
  std::ranges::transform(keys, names.begin(),
                         [](const Option& key) { return flag_of(key).substr(2); });
  std::ranges::replace(name, '_', '-');
  const std::string suggestion = suggest(name, names);
  throw Error::usage(command.name + " has no key " + in_quotes(written),
                     suggestion.empty() ? see_help(command) : suggestion);
}

std::string text_of(const toml::node& node) {
  if (const auto* text = node.as_string()) {
    return text->get();
  }
  if (const auto* integer = node.as_integer()) {
    return fmt::to_string(integer->get());
  }
  if (const auto* number = node.as_floating_point()) {
    return fmt::to_string(number->get());
  }
  if (const auto* date = node.as_date()) {
    return (std::ostringstream() << *date).str();
  }
  throw Error::usage("the value must be a string, a number or a date");
}

std::vector<std::string> values_of(const Option& key, const toml::node& node) {
  std::vector<std::string> values;
  if (key.value_name.empty()) {
    if (!node.is_boolean()) {
      throw Error::usage("the value must be true or false");
    }
    values.assign(node.value_or(false) ? 1 : 0, "true");
  } else if (!node.is_array()) {
    values.push_back(text_of(node));
  } else if (key.repeats) {
    std::ranges::transform(*node.as_array(), std::back_inserter(values), text_of);
  } else {
    throw Error::usage("this option takes one value, not an array",
                       "write a list as one string, with commas");
  }
  return values;
}

}  // namespace

OptionGroup config_options() {
  return {"Saved jobs",
          {{config_option, "FILE",
            "Take inputs and options from this TOML file. The command line overrides it",
            [](const std::string&) {}}}};  // apply_arguments has read it by then
}

GivenOptions read_config(const Command& command, const std::string& path) {
  const std::vector<Option> keys = keys_of(command);
  const toml::table table = parse(path);
  GivenOptions given;
  for (const auto& [name, node] : table) {
    if (name == "serve" && node.is_table()) {
      continue;  // It is for `quern serve`.
    }
    std::string place = place_of(path, name.source());
    try {
      const Option& key = find_key(keys, name.str(), command);
      place += fmt::format(": {}", name.str());
      if (!given.emplace(key.name, Given{place, values_of(key, node)}).second) {
        throw Error::usage("this option is given more than once");
      }
    } catch (const Error& error) {
      throw error.at(place);
    }
  }
  return given;
}

}  // namespace quern::cli
