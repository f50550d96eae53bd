#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace quern::cli {

/// What `quern --help` prints.
std::string overview(std::span<const Command> commands);

/// What `quern COMMAND --help` prints.
std::string help(const Command& command);

}  // namespace quern::cli
