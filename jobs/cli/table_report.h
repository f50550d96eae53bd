#pragma once

#include <string>

#include "quern/table.h"

namespace quern::cli {

/// Such as "1,250 rows in 3 partitions and 4 files, 1.2 MiB".
std::string totals_line(const TableInfo& table);

/// What `quern table info` prints.
std::string table_report(const std::string& folder, const TableInfo& table);

}  // namespace quern::cli
