#include "front/folder_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "api/run.h"
#include "columns/names.h"
#include "columns/rows.h"
#include "columns/storage.h"
#include "expr/compose.h"
#include "files/folder_keys.h"
#include "kernels/format_value.h"

namespace quern::detail {
namespace {

struct FolderColumn {
  ColumnSpec spec;    ///< its source is the key
  std::size_t place;  ///< among the visible columns
};

/// Of one key. The values have a row for each folder that has it.
struct FolderValues {
  Field field;
  ColumnPtr values;
  std::map<std::string, std::optional<std::uint32_t>, std::less<>> rows;  ///< by folder
};

std::string_view folder_part(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

std::vector<FolderColumn> columns_to_add(const Schema& own, const OpenedInput& opened,
                                         const InputRequest& request) {
  const auto has = [](const auto& all, const std::string& name, auto name_of) {
    return std::ranges::any_of(all, [&](const auto& each) {
      return equal_ignoring_case(std::invoke(name_of, each), name);
    });
  };
  const std::vector<std::string> keys = key_names(request.files);
  std::vector<FolderColumn> columns;
  for (const std::string& key :
       request.options.schema.empty() ? keys : std::vector<std::string>()) {
    if (!has(own, key, &Field::name)) {
      columns.push_back({{.name = key, .source = key}, own.size() + columns.size()});
    }
  }
  const bool is_picked_later = opened.declared && !opened.declared->schema.empty();
  std::size_t place = 0;
  for (const ColumnSpec& spec : request.options.schema) {
    const std::string key = spec.source.empty() ? spec.name : spec.source;
    const std::string& name = is_picked_later ? key : spec.name;
    if (spec.formula.empty() && !spec.position && has(keys, key, std::identity()) &&
        !has(own, name, &Field::name)) {
      columns.push_back({{.name = name, .type = spec.type, .source = key, .format = spec.format},
                         is_picked_later ? own.size() + columns.size() : place});
    }
    place += spec.formula.empty() ? 1U : 0U;
  }
  return columns;
}

std::string quoted_field(std::string_view text) {
  std::string field = "\"";
  for (const char c : text) {
    field.append(c == '"' ? 2 : 1, c);
  }
  return field + '"';
}

ReadOptions options_for(const ColumnSpec& spec, const ReadOptions& given) {
  ReadOptions options{.dialect = "rfc4180", .schema = {spec}, .nulls = given.nulls};
  options.schema[0].source = "";
  options.schema[0].position = 0;
  for (const auto& [name, type] : given.types) {
    if (name == "*" || equal_ignoring_case(name, spec.name)) {
      options.types.emplace(name, type);
    }
  }
  options.date_formats = given.date_formats;
  options.first_year = given.first_year;
  options.midnight_is_date = given.midnight_is_date;
  options.local_midnight_is_date = given.local_midnight_is_date;
  options.date_columns = given.date_columns;
  options.time_columns = given.time_columns;
  return options;
}

// Whether 12E3 and 12000 have become one value, or a lone NA none. DuckDB has written NULL.
bool loses_values(const Batch& values,
                  const std::map<std::optional<std::string>, std::uint32_t>& spelt) {
  std::set<std::string> seen;
  return std::ranges::any_of(spelt, [&](const auto& each) {
    return values[0].is_null(each.second)
               ? values[0].type() == Type::Null && each.first.value_or("NULL") != "NULL"
               : !seen.insert(value_text(values[0], each.second)).second;
  });
}

// The values are read as a column of CSV, so that all its rules hold. Collective.
FolderValues read_values(Context& context, const ColumnSpec& spec, const InputRequest& request) {
  FolderValues found;
  std::map<std::optional<std::string>, std::uint32_t> distinct;
  std::stringstream text;
  text << "value\n";
  for (const InputFile& file : request.files) {
    const auto [entry, is_new] = found.rows.emplace(folder_part(file.path), std::nullopt);
    for (const auto& [key, value] : is_new ? folder_keys(file.path) : std::vector<FolderKey>()) {
      if (equal_ignoring_case(key, spec.source)) {
        const auto [known, is_added] = distinct.emplace(value, distinct.size());
        text << (!is_added ? "" : value ? quoted_field(*value) + "\n" : "\n");
        entry->second = known->second;
      }
    }
  }
  try {
    ReadOptions options = options_for(spec, request.options);
    Batch values = collect(read(context, text, options));
    if (!spec.type && options.types.empty() && loses_values(values, distinct)) {
      std::istringstream again(text.str());
      options.types.emplace("*", Type::Text);
      values = collect(read(context, again, options));
    }
    found.field = values.schema()[0];
    found.values = values.columns()[0];
  } catch (const Error& error) {
    const std::string_view cause = error.marked();
    throw Error(cause.substr(cause.starts_with("stream:") ? cause.find(' ') + 1 : 0))
        .at("the folders named " + printable(spec.source) + "=...");
  }
  return found;
}

Column values_for(const Column& paths, const FolderValues& key, bool may_lack, Faults& faults) {
  RowList rows(paths.size());
  RowList lacking;
  std::optional<std::uint32_t> value;
  const TextCell* cells = Storage::cells(paths);
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    if (row == 0 || std::memcmp(&cells[row], &cells[row - 1], sizeof(TextCell)) != 0) {
      const auto folder = key.rows.find(folder_part(paths.text(row)));
      value = folder != key.rows.end() ? folder->second : std::nullopt;
    }
    rows[row] = value.value_or(0);
    lacking.resize(lacking.size() + (value ? 0 : 1), row);
  }
  Column values = take(*key.values, rows);
  for (const std::uint32_t row : lacking) {
    values.set_null(row);
    if (!may_lack) {
      faults.push_back(
          {.row = row,
           .cause = fmt::format("the file is in no folder {}=..., as others are",
                                printable(key.field.name)),
           .hint = "to fill that column with nulls, add " + switch_setting("union", true),
           .is_doubt = true});
    }
  }
  return values;
}

ExprPtr folder_value(const std::shared_ptr<const FolderValues>& key, bool may_lack,
                     const ExprPtr& path) {
  Bytes operation = may_lack ? "folder or null" : "folder";
  put_batch(operation, Batch(key->values->size(), {key->values}));
  for (const auto& [folder, row] : key->rows) {
    put_text(operation, folder);
    put(operation, row.value_or(~0U));
  }
  return call_expr(operation, key->field.type, key->field.name, {path},
                   [key, may_lack](const Batch& in, Faults& faults) {
                     return values_for(in[0], *key, may_lack, faults);
                   });
}

}  // namespace

Dataset with_folder_columns(Context& context, const Dataset& rows, const OpenedInput& opened,
                            const InputRequest& request) {
  std::map<std::size_t, std::shared_ptr<const FolderValues>> keys;
  for (const auto& [spec, place] : columns_to_add(rows.schema(), opened, request)) {
    keys[place] = std::make_shared<const FolderValues>(read_values(context, spec, request));
  }
  // Where only some files have such a column, the others are not left with nulls.
  const bool may_lack = request.options.union_columns;
  std::map<std::size_t, std::shared_ptr<const FolderValues>> spares;
  for (const std::string& key : may_lack ? key_names(request.files) : std::vector<std::string>()) {
    if (const std::optional<std::size_t> own = find_field(rows.schema(), key)) {
      const Field field = rows.schema()[*own];
      const auto type = field.type != Type::Null ? std::optional(StoredType(field.type, field.bits))
                                                 : std::nullopt;
      spares[*own] = std::make_shared<const FolderValues>(
          read_values(context, {.name = field.name, .type = type, .source = key}, request));
    }
  }
  if (keys.empty() && spares.empty()) {
    return rows;
  }
  return with_columns(rows, [keys, spares, may_lack](Engine&, const Schema& schema) {
    Selected all = all_columns(schema);
    const ExprPtr path = all.values.at(static_cast<std::size_t>(
        std::ranges::find(schema, with_file_functions({})[0]) - schema.begin()));
    for (const auto& [column, key] : spares) {
      all.values[column] = applied("coalesce", {all.values[column], folder_value(key, true, path)});
      all.schema[column].type = all.values[column]->type;
    }
    for (const auto& [place, key] : keys) {
      const auto at = static_cast<std::ptrdiff_t>(place);
      all.values.insert(all.values.begin() + at, folder_value(key, may_lack, path));
      all.schema.insert(all.schema.begin() + at, key->field);
    }
    return all;
  });
}

}  // namespace quern::detail
