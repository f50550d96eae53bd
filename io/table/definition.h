// What users' options and rows make of a table's definition.
#pragma once

#include "api/recipe.h"
#include "quern/table.h"
#include "table/commits/manifest.h"

namespace quern::detail {

/// Throws a usage Error if the options make no sense for any table.
void check_table_options(const TableOptions& options);

TableDefinition define_table(Engine& engine, const Schema& schema, const TableOptions& options);

/// Throws unless the options that are given are the table's own.
void expect_options(Engine& engine, const TableDefinition& definition, const TableOptions& options);

TableOptions options_of(const TableDefinition& definition);

/// `definition`, in which a column that has had only nulls takes its type from `input`.
TableDefinition with_types_from(Engine& engine, TableDefinition definition, const Schema& input);

/// The columns of `rows`, by name, as the table's.
Plan as_table_rows(Plan rows, const Schema& schema);

/// For each level, that of table rows.
std::vector<ExprPtr> partition_keys(Engine& engine, const TableDefinition& definition);

/// Table rows with all columns of `whole_schema`, of which the import and the row are absent.
Plan with_partition_keys(Engine& engine, Plan rows, const TableDefinition& definition);

/// Whether rows with equal sort columns are always in the same partition.
bool order_decides_partition(Engine& engine, const TableDefinition& definition);

/// The places of the named columns, none of which may be named twice.
std::vector<std::size_t> columns_named(const Schema& schema, const std::vector<std::string>& names,
                                       std::string_view option);
std::vector<std::string> names_of(const Schema& schema, const std::vector<std::size_t>& columns);

}  // namespace quern::detail
