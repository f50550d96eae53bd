#include <memory>

#include "catalog/entry.h"
#include "catalog/input_options.h"
#include "catalog/table_options.h"
#include "quern/error.h"
#include "quern/options.h"

namespace quern::catalog {
namespace {

struct Import {
  Input input;
  ReadOptions reading;
  std::string where;
  std::string select;
  std::string target;
  ImportOptions options;
  std::size_t dry_run = 0;
};

// One day's file may show other types than the whole history did, so it is read as the table's.
// With a selection only texts are, as the selection may be what converts a column.
Dataset read_as_table(Context& context, const Import& import) {
  Dataset rows = import.input.open(context, import.reading);
  const std::optional<Schema> table = target_schema(context, import.target);
  if (!table || !import.reading.schema.empty() || import.reading.types.contains("*")) {
    return rows;
  }
  ReadOptions reading = import.reading;
  for (const Field& field : rows.schema()) {
    const std::optional<std::size_t> column = find_field(*table, field.name);
    const Field& stored = column ? (*table)[*column] : field;
    if (stored.type != field.type && stored.type != Type::Null &&
        (import.select.empty() || stored.type == Type::Text)) {
      const bool is_added = reading.types.try_emplace(field.name, stored.type, stored.bits).second;
      if (is_added && (stored.type == Type::Int64 || is_database_url(import.target))) {
        reading.exact_columns.push_back(field.name);
      }
    }
  }
  return reading.types.size() == import.reading.types.size() ? rows
                                                             : import.input.open(context, reading);
}

Planned plan_import(Context& context, const Import& import) {
  Dataset rows = read_as_table(context, import);
  try {
    rows = import.where.empty() ? rows : rows.where(import.where);
  } catch (const Error& error) {
    throw error.at(Setting{"where"});
  }
  try {
    rows = import.select.empty() ? rows : rows.select(import.select);
  } catch (const Error& error) {
    throw error.at(Setting{"select"});
  }
  const Dataset checked = check_import(rows, import.target, import.options);
  if (import.dry_run != 0) {
    return {.result = checked.limit(import.dry_run),
            .target = import.target,
            .store = [](const Dataset& result) {
              Summary summary = materialize(result).summary;
              summary.rows_written = 0;
              return summary;
            }};
  }
  return {.result = rows, .target = import.target, .store = [&](const Dataset& result) {
            return import_into(result, import.target, import.options);
          }};
}

}  // namespace

Entry import_entry() {
  const auto state = std::make_shared<Import>();
  Entry entry;
  entry.name = "import";
  entry.summary =
      "Load rows into a table, which any job then reads without parsing, or into a database";
  entry.details =
      "The first import creates the table, and later ones take its columns, partitions and order. "
      "An import is whole or "
      "changes nothing.";
  entry.input = &state->input;
  entry.groups = {
      {"Import",
       {
           {"into", "TARGET",
            "The table's folder, or sqlite:FILE?table=T, mysql://USER@HOST:PORT/DB?table=T or "
            "odbc:CONNECTION?table=T",
            store(state->target)},
           {"mode", "MODE",
            "safe fails if a partition to write holds this writer's rows; append adds to them; "
            "replace takes their place; "
            "upsert goes by key. Default: safe",
            [state = state.get()](const std::string& text) {
              state->options.mode = parse_mode(text);
            }},
           {"writer", "NAME", "Which feed the rows belong to. Default: main",
            store(state->options.writer)},
           {"where", "EXPR", "Keep only the rows for which this is true",
            store_clause(state->where, Clause::Expression)},
           {"select", "COLUMNS", "What to store. Default: *",
            store_clause(state->select, Clause::Columns)},
           {"dry_run", "N", "Only check that the first N rows fit the table, and change nothing",
            [state = state.get()](const std::string& text) {
              state->dry_run = parse_count(text, 1);
            }},
       }},
      arrangement_options(state->options.table),
      reading_options(state->reading),
  };
  entry.plan = [state](Context& context, const Note&) {
    if (state->target.empty()) {
      throw Error::usage("import needs " + setting("into"),
                         "name the table's folder, as in " + setting("into", "db/prices"));
    }
    check_import(state->options);
    if (is_database_url(state->target)) {
      if (state->dry_run != 0) {
        throw Error::usage(setting("dry_run") + " is for tables, and this is a database");
      }
      state->reading.exact_columns = {"*"};
    }
    return plan_import(context, *state);
  };
  return entry;
}

}  // namespace quern::catalog
