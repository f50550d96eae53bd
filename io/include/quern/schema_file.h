#pragma once

#include <string>
#include <vector>

#include "quern/column_spec.h"

namespace quern {

/// The columns of a TOML schema file. A mistake in it is a usage Error that gives its line.
std::vector<ColumnSpec> read_schema_file(const std::string& path);

/// What `read_schema_file` reads back as `columns`.
std::string schema_file_text(const std::vector<ColumnSpec>& columns);

}  // namespace quern
