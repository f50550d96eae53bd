#pragma once

// What a job tells its user besides its result.

#include <string>

#include "quern/context.h"
#include "quern/stocks/prices.h"
#include "quern/summary.h"
#include "quern/table.h"

namespace quern::catalog {

/// Such as "1,250".
std::string with_commas(std::uint64_t count);

/// Such as "1,250 rows".
std::string counted(std::uint64_t count, std::string_view noun);

/// Such as "1.2 MiB".
std::string size_text(std::uint64_t bytes);

std::string roles_line(const stocks::Roles& roles);

/// The rows that were left out or found no match, and the values that were replaced, if any.
std::string losses_text(const Summary& summary);

/// `output` is a path, or "-".
std::string summary_line(const Summary& summary, const std::string& output);

/// Such as "5 rows in 2 partitions and 2 files, 1.2 MiB".
std::string totals_line(const TableInfo& table);

/// A line for each phase, under one for the layout.
std::string stats_table(const Summary& summary, const Context& context);

}  // namespace quern::catalog
