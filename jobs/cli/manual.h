#pragma once

// What is installed beside the command, made from the same descriptions as its help.

#include <span>
#include <string>

#include "cli/command.h"

namespace quern::cli {

/// In roff.
std::string man_page(std::span<const Command> commands);

/// A script for bash.
std::string completion_script(std::span<const Command> commands);

}  // namespace quern::cli
