#pragma once

#include "quern/table.h"

namespace quern::detail {

/// As `import_into`, for the folder of a table.
Summary import_table(const Dataset& rows, const std::string& folder, const ImportOptions& options);

/// The rows as the table would take them. Throws if their columns or the options do not fit it.
Dataset as_imported(const Dataset& rows, const std::string& folder, const ImportOptions& options);

}  // namespace quern::detail
