// An import goes to a table or to a database.

#include "table/import.h"

#include "api/recipe.h"
#include "columns/utf8.h"
#include "expr/conversion.h"
#include "formats/database/address.h"
#include "formats/database/load.h"
#include "quern/error.h"
#include "quern/table.h"
#include "table/definition.h"

namespace quern {

void check_import(const ImportOptions& options) {
  detail::check_table_options(options.table);
  if (options.writer.empty() || !detail::is_utf8(options.writer)) {
    throw Error::usage(setting("writer") + " needs a name, in UTF-8");
  }
}

namespace {

// A new table's types stay, so a stray word must not make a column of numbers text.
Dataset as_meant(const Dataset& rows) {
  return detail::with_columns(rows, [](detail::Engine& /*engine*/, Schema schema) {
    std::vector<detail::ExprPtr> values;
    for (Field& field : schema) {
      values.push_back(detail::column_expr(schema, values.size()));
      if (field.meant != Type::Null && !field.keeps_spelling) {
        values.back() = detail::converted(values.back(), field.meant, field.name);
        field = {field.name, field.meant, field.hidden};
      }
    }
    return detail::Selected{std::move(values), std::move(schema)};
  });
}

}  // namespace

Summary import_into(const Dataset& rows, const std::string& target, const ImportOptions& options) {
  check_import(options);
  if (!detail::names_database(target)) {
    return detail::import_table(rows, target, options);
  }
  const TableOptions& table = options.table;
  if (!table.partitions.empty() || !table.sort_by.empty() || table.layout ||
      options.writer != ImportOptions().writer) {
    throw Error::usage(setting("partition") + ", " + setting("sort_by") + ", " + setting("layout") +
                           " and " + setting("writer") + " are for quern's own tables",
                       "a database takes " + setting("mode") + " and " + setting("key"));
  }
  const bool is_new = !detail::database_schema(rows.recipe()->engine(), target);
  return write(is_new ? as_meant(rows) : rows, target, {.mode = options.mode, .key = table.key});
}

Dataset check_import(const Dataset& rows, const std::string& target, const ImportOptions& options) {
  check_import(options);
  return detail::names_database(target) ? rows : detail::as_imported(rows, target, options);
}

std::optional<Schema> target_schema(Context& context, const std::string& target) {
  if (detail::names_database(target)) {
    return detail::database_schema(context.engine(), target);
  }
  const std::optional<TableInfo> table = table_info(context, target);
  return table ? std::optional(table->schema) : std::nullopt;
}

}  // namespace quern
