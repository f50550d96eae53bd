#pragma once

#include <string>

#include "quern/table.h"

namespace quern::cli {

/// What `quern table info` prints.
std::string table_report(const std::string& folder, const TableInfo& table);

}  // namespace quern::cli
