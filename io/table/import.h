#pragma once

#include "quern/table.h"

namespace quern::detail {

/// As `import_into`, for the folder of a table.
Summary import_table(const Dataset& rows, const std::string& folder, const ImportOptions& options);

/// As `check_import`, for the folder of a table.
void try_table_import(const Dataset& rows, const std::string& folder, const ImportOptions& options);

}  // namespace quern::detail
