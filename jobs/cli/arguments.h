#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace quern::cli {

/// Passes the words that follow the command's name to its setters, and from the file of --config
/// whatever the words leave out. Throws a usage Error.
/// Returns false, having set nothing, if they ask for help.
bool apply_arguments(const Command& command, std::span<const std::string> words);

}  // namespace quern::cli
