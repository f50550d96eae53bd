#include "table/definition.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "aggregate/key_table.h"
#include "columns/offsets.h"
#include "expr/cast.h"
#include "expr/conversion.h"
#include "expr/loops.h"
#include "expr/syntax/syntax.h"
#include "kernels/parse_value.h"
#include "plan/build.h"
#include "table/levels.h"

namespace quern::detail {
namespace {

constexpr std::size_t most_levels = 3;
constexpr std::size_t most_row_columns = 256;

// A table's types never change, so a stray word must not make a column of numbers text.
Field as_stored(const Field& field) {
  const bool is_converted = field.meant != Type::Null && !field.keeps_spelling;
  return {field.name, is_converted ? field.meant : field.type, false, field.bits};
}

void check_names(const TableDefinition& definition) {
  if (definition.schema.empty()) {
    throw Error("a table needs a column");
  }
  if (definition.is_by_rows && definition.schema.size() > most_row_columns) {
    throw Error(
        fmt::format("{} has a limit of {} columns", setting("layout", "rows"), most_row_columns));
  }
  std::set<std::string> names;
  for (const Field& field : definition.whole_schema()) {
    if (!names.insert(field.name).second) {
      throw Error(field.name.starts_with('#')
                      ? fmt::format("a table keeps the name {} for itself", in_quotes(field.name))
                      : "more than one column is called " + in_quotes(field.name),
                  "rename it with " + setting("schema"));
    }
  }
}

bool is_same(const Level& a, const Level& b) {
  Level renamed = a;
  renamed.expression = b.expression;
  return level_spec(renamed) == level_spec(b) &&
         same_syntax(parse_expression(a.expression), parse_expression(b.expression));
}

std::string options_text(const TableOptions& options) {
  std::vector<std::string> words;
  words.reserve(options.partitions.size());
  for (const std::string& spec : options.partitions) {
    words.push_back(setting("partition", spec));
  }
  for (const auto& [name, columns] :
       {std::pair("sort_by", &options.sort_by), {"key", &options.key}}) {
    if (!columns->empty()) {
      words.push_back(setting(name, fmt::to_string(fmt::join(*columns, ","))));
    }
  }
  words.push_back(setting("layout", options.layout == TableLayout::Rows ? "rows" : "columns"));
  return fmt::to_string(fmt::join(words, " "));
}

// For a column of numbers. 0700 may be a code, of which the first import's file had none.
ExprPtr without_codes(const ExprPtr& texts, const ExprPtr& numbers, const std::string& column) {
  const auto kernel = [column](const Batch& in, Faults& faults) {
    for (std::size_t row = 0; row < in.rows(); ++row) {
      if (!in[0].is_null(row) && is_padded_number(in[0].text(row))) {
        add_fault(faults, row,
                  fmt::format("column {}: {} would lose its leading zero in the table's column of "
                              "numbers, unless {} casts it or it goes into a new table",
                              in_quotes(column), in_quotes(in[0].text(row)), setting("select")));
      }
    }
    return in[1];
  };
  return call_expr("without codes", numbers->type, texts->text, {texts, numbers}, kernel);
}

// For each of the table's columns but the hidden ones, which come last, the input's.
std::vector<std::size_t> match_columns(const Schema& table, const Schema& input) {
  std::vector<std::size_t> sources;
  for (const Field& field : table) {
    if (field.hidden) {
      break;
    }
    const std::optional<std::size_t> source = find_field(input, field.name);
    if (!source) {
      throw Error(
          fmt::format("the table has a column {}, which the input lacks; it has {}",
                      in_quotes(field.name), list_fields(input)),
          "to store nulls there, add " + setting("select", "*, null as " + quote_name(field.name),
                                                 Setting::Form::SingleQuoted));
    }
    sources.push_back(*source);
  }
  const std::set<std::size_t> used(sources.begin(), sources.end());
  for (std::size_t i = 0; i < input.size(); ++i) {
    if (!input[i].hidden && !used.contains(i)) {
      throw Error(fmt::format("the input has a column {}, which the table lacks; it has {}",
                              in_quotes(input[i].name), list_fields(table)),
                  "to leave it out, name the others with " + setting("select"));
    }
  }
  return sources;
}

}  // namespace

std::vector<std::size_t> columns_named(const Schema& schema, const std::vector<std::string>& names,
                                       std::string_view option) {
  std::vector<std::size_t> columns;
  try {
    for (const std::string& name : names) {
      columns.push_back(field_index(schema, name));
      if (std::ranges::count(columns, columns.back()) > 1) {
        throw Error(in_quotes(name) + " is named twice");
      }
    }
  } catch (const Error& error) {
    throw error.at(Setting{std::string(option)});
  }
  return columns;
}

std::vector<std::string> names_of(const Schema& schema, const std::vector<std::size_t>& columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(),
                         [&](std::size_t column) { return schema[column].name; });
  return names;
}

void check_table_options(const TableOptions& options) {
  if (options.partitions.size() > most_levels) {
    throw Error::usage(
        fmt::format("{} has a limit of {} levels", setting("partition"), most_levels));
  }
  std::ranges::for_each(options.partitions, check_level);
  if (!options.key.empty() && !options.sort_by.empty() && options.key != options.sort_by) {
    throw Error::usage(
        setting("key") + " and " + setting("sort_by") + " differ, but a key is the table's order",
        "give one of them");
  }
  if (options.key.size() > KeyTable::max_columns) {
    throw Error::usage(
        fmt::format("{} has a limit of {} columns", setting("key"), KeyTable::max_columns));
  }
}

TableDefinition define_table(Engine& engine, const Schema& schema, const TableOptions& options) {
  TableDefinition definition{schema};
  std::erase_if(definition.schema, [](const Field& field) { return field.hidden; });
  std::ranges::transform(definition.schema, definition.schema.begin(), as_stored);
  for (std::size_t i = 0, visible = definition.schema.size(); i < visible; ++i) {
    if (definition.schema[i].type == Type::Instant) {
      definition.schema.push_back(offsets_field(definition.schema[i].name));
    }
  }
  definition.is_by_rows = options.layout == TableLayout::Rows;
  definition.is_unique = !options.key.empty();
  for (const std::string& spec : options.partitions) {
    definition.levels.push_back(define_level(engine, definition.schema, spec));
  }
  check_names(definition);
  definition.order = definition.is_unique
                         ? columns_named(definition.schema, options.key, "key")
                         : columns_named(definition.schema, options.sort_by, "sort_by");
  return definition;
}

void expect_options(Engine& engine, const TableDefinition& definition,
                    const TableOptions& options) {
  const TableDefinition given = define_table(engine, definition.schema, options);
  const auto expect = [&](bool is_met, std::string_view option) {
    if (!is_met) {
      throw Error(fmt::format("{} is not as the table has it, which was made with only {}",
                              setting(option), options_text(options_of(definition))),
                  "leave it out, or import into a new table");
    }
  };
  expect(given.levels.empty() || std::ranges::equal(given.levels, definition.levels, is_same),
         "partition");
  expect(!given.is_unique || (definition.is_unique && given.order == definition.order), "key");
  expect(given.order.empty() || given.order == definition.order, "sort_by");
  expect(!options.layout || given.is_by_rows == definition.is_by_rows, "layout");
}

TableOptions options_of(const TableDefinition& definition) {
  TableOptions options{.layout = definition.is_by_rows ? TableLayout::Rows : TableLayout::Columns};
  std::ranges::transform(definition.levels, std::back_inserter(options.partitions), level_spec);
  (definition.is_unique ? options.key : options.sort_by) =
      names_of(definition.schema, definition.order);
  return options;
}

TableDefinition with_types_from(Engine& engine, TableDefinition definition, const Schema& input) {
  const std::vector<std::size_t> sources = match_columns(definition.schema, input);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (Field& field = definition.schema[i]; field.type == Type::Null) {
      field.type = as_stored(input[sources[i]]).type;
      field.bits = input[sources[i]].bits;
    }
  }
  for (Level& level : definition.levels) {
    if (level.type == Type::Null) {
      level.type = bind_level(engine, definition.schema, level)->type;
      level.values = Column(level.type);
    }
  }
  return definition;
}

Plan as_table_rows(Plan rows, const Schema& schema) {
  std::vector<ExprPtr> values;
  const std::vector<std::size_t> sources = match_columns(schema, rows.schema());
  for (const std::size_t source : sources) {
    const Field& field = schema[values.size()];
    const ExprPtr value = column_expr(rows.schema(), source);
    // A number has lost its spelling by now, and "1.10" would be stored as another key.
    const bool loses_spelling =
        field.type == Type::Text && value->type != Type::Text && value->type != Type::Null;
    values.push_back(loses_spelling ? nullptr
                                    : converted(value, {field.type, field.bits}, field.name));
    if (!values.back()) {
      throw Error(fmt::format("the column {} is of type {} in the input, and {} in the table",
                              in_quotes(field.name), type_name(value->type),
                              type_name(StoredType(field.type, field.bits))),
                  loses_spelling
                      ? "read what it comes from as text, with " + setting("type", "NAME=text") +
                            ", or cast it with " + setting("select")
                      : "convert it with " + setting("select"));
    }
    if (value->type == Type::Text && (field.type == Type::Int64 || field.type == Type::Float64)) {
      values.back() = without_codes(value, values.back(), field.name);
    }
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (offsets_of(schema, i)) {
      const auto given = offsets_of(rows.schema(), sources[i]);
      values.push_back(given
                           ? column_expr(rows.schema(), *given)
                           : cast_expr(constant_expr(Column(Type::Null, 1), "null"), Type::Int64));
    }
  }
  return project(std::move(rows), {std::move(values), schema});
}

std::vector<ExprPtr> partition_keys(Engine& engine, const TableDefinition& definition) {
  std::vector<ExprPtr> values;
  for (const Level& level : definition.levels) {
    const ExprPtr value = bind_level(engine, definition.schema, level);
    if (value->type != level.type) {
      throw Error(fmt::format("the partitions are by values of type {}, but {} now gives {}",
                              type_name(level.type), printable(level.expression),
                              type_name(value->type)));
    }
    values.push_back(level_key(level, value));
  }
  return values;
}

Plan with_partition_keys(Engine& engine, Plan rows, const TableDefinition& definition) {
  std::vector<ExprPtr> values(definition.level_column(0));
  for (std::size_t i = 0; i < definition.schema.size(); ++i) {
    values[i] = column_expr(definition.schema, i);
  }
  std::ranges::move(partition_keys(engine, definition), std::back_inserter(values));
  return project(std::move(rows), {std::move(values), definition.whole_schema()});
}

bool order_decides_partition(Engine& engine, const TableDefinition& definition) {
  std::vector<bool> used(definition.schema.size());
  for (const Level& level : definition.levels) {
    mark_columns(*bind_level(engine, definition.schema, level), used);
  }
  for (const std::size_t column : definition.order) {
    used[column] = false;
  }
  return std::ranges::count(used, true) == 0;
}

}  // namespace quern::detail
