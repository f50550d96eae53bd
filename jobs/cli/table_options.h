#pragma once

#include "cli/command.h"
#include "quern/table.h"

namespace quern::cli {

OptionGroup arrangement_options(TableOptions& options);

}  // namespace quern::cli
