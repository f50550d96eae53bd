// Which partition a row belongs to.
#pragma once

#include <string>

#include "quern/dataset.h"
#include "table/commits/manifest.h"

namespace quern::detail {

class Engine;

/// Throws a usage Error unless `spec` has the form KIND:EXPR[:ARG].
void check_level(const std::string& spec);

/// The level that `spec` describes, for a table of these columns.
Level define_level(Engine& engine, const Schema& schema, const std::string& spec);

/// What `define_level` would take.
std::string level_spec(const Level& level);

/// The level's expression, on rows whose columns are `schema`.
ExprPtr bind_level(Engine& engine, const Schema& schema, const Level& level);

/// The rows' keys at that level, from the `value` of its expression. A row that has no partition
/// is a fault.
ExprPtr level_key(const Level& level, const ExprPtr& value);

/// Cuts a balanced level so that its parts get equal shares of `rows`. Collective.
void balance(Level& level, const Dataset& rows);

/// Such as "year(date) = 2024, symbol from KO up to XOM". Empty for a table with no levels.
std::string partition_name(const TableDefinition& definition, const Batch& key);
/// The same for a sentence: "the partition ...", or "the table".
std::string partition_phrase(const TableDefinition& definition, const Batch& key);

/// Such as "year_date=2024/symbol=3/". It only helps people: two partitions may share it.
std::string partition_folder(const TableDefinition& definition, const Batch& key);

}  // namespace quern::detail
