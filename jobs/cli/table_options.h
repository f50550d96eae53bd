#pragma once

#include "cli/command.h"
#include "quern/table.h"

namespace quern::cli {

ImportMode parse_mode(const std::string& text);

OptionGroup arrangement_options(TableOptions& options);

}  // namespace quern::cli
