#pragma once

#include <optional>

#include "quern/write.h"

namespace quern::detail {

class Engine;

/// Throws a usage Error unless `url` names a table.
void check_load(const std::string& url);

/// Runs the plan into the table that `url` names, in one transaction on rank 0. Collective.
Summary load_database(const Dataset& rows, const std::string& url, ImportMode mode,
                      const std::vector<std::string>& key);

/// The types that a load should give that table's columns; Type::Null for any that takes several.
/// Nothing if there is no such table. Collective.
std::optional<Schema> database_schema(Engine& engine, const std::string& url);

}  // namespace quern::detail
