#pragma once

#include <optional>

#include "common/format.h"
#include "connector/host.h"

namespace quern::detail {

/// Throws a usage Error unless `url` names a table.
void check_load(const std::string& url);

/// A load into the table that the path names, in one transaction on rank 0. Collective.
OpenedOutput start_load(const OutputRequest& request);

/// The types that a load should give that table's columns; Type::Null for any that takes several.
/// Nothing if there is no such table. Collective.
std::optional<Schema> database_schema(Host& host, const std::string& url);

}  // namespace quern::detail
