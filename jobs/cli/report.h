#pragma once

// What a job tells its user besides its result.

#include <string>

#include "quern/context.h"
#include "quern/stocks/prices.h"
#include "quern/summary.h"

namespace quern::cli {

/// Such as "1,250".
std::string with_commas(std::uint64_t count);

/// Such as "1,250 rows".
std::string counted(std::uint64_t count, std::string_view noun);

/// Such as "1.2 MiB".
std::string size_text(std::uint64_t bytes);

/// Prints `text` on the standard output of rank 0.
void show(const Context& context, const std::string& text);

std::string roles_line(const stocks::Roles& roles);

/// `output` is a path, or "-".
std::string summary_line(const Summary& summary, const std::string& output);

/// A line for each phase, under one for the layout.
std::string stats_table(const Summary& summary, const Context& context);

}  // namespace quern::cli
