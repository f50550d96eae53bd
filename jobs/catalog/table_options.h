#pragma once

// What front ends share in looking after tables. Setters write to the argument, which must outlive
// them.

#include "catalog/option.h"
#include "quern/table.h"

namespace quern::catalog {

OptionGroup arrangement_options(TableOptions& options);
OptionGroup compaction_options(CompactOptions& options);

/// The names and types of a schema file's columns.
Schema schema_of(const std::vector<ColumnSpec>& specs);

/// Throws if there is no table. Collective.
TableInfo info_of(Context& context, const std::string& folder);

}  // namespace quern::catalog
