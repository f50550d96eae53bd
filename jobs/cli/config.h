#pragma once

// Saved jobs: the inputs and options of a command in a TOML file.

#include <map>
#include <string>
#include <vector>

#include "cli/command.h"

namespace quern::cli {

/// The option that names the file, and the key that holds the inputs.
constexpr const char* config_option = "config";
constexpr const char* inputs_key = "inputs";

/// An option's values as a command line would give them. A flag that is on has the value "true".
struct Given {
  std::string place;  ///< for an error: "--limit" or "job.toml:3: limit"
  std::vector<std::string> values;
};

/// By the option's name, or `inputs_key`.
using GivenOptions = std::map<std::string, Given>;

/// Throws a usage Error unless each key is one of `command` and has a value of the right shape.
GivenOptions read_config(const Command& command, const std::string& path);

/// `--config` itself.
OptionGroup config_options();

}  // namespace quern::cli
