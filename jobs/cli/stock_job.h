#pragma once

#include <functional>

#include "cli/command.h"
#include "quern/stocks/prices.h"

namespace quern::cli {

/// Completes `command`, which has its texts and its own options, as a job on prices: it gains
/// inputs, roles, filters and the options of every job, and runs what `plan` returns.
/// The plan must read all its input before it gives a row.
Command stock_job(Command command, std::function<Dataset(const stocks::Prices&)> plan);

}  // namespace quern::cli
