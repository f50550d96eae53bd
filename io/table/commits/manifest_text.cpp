// The only file that includes nlohmann-json, which is slow to compile.

#include "table/commits/manifest_text.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "quern/error.h"

namespace quern::detail {
namespace {

using Json = nlohmann::json;

constexpr std::uint64_t format_version = 1;

std::string hex(std::uint64_t number) { return fmt::format("{:016x}", number); }

std::uint64_t from_hex(const Json& text) {
  return std::strtoull(text.get<std::string>().c_str(), nullptr, 16);
}

Json value_json(const Column& column, std::size_t row) {
  if (column.is_null(row)) {
    return nullptr;
  }
  if (column.type() == Type::Text) {
    return column.text(row);
  }
  if (column.type() != Type::Float64) {
    return column.ints()[row];
  }
  const double value = column.floats()[row];
  return std::isinf(value) ? Json(value > 0 ? "inf" : "-inf") : Json(value);
}

void append_value(Column& column, const Json& value) {
  if (value.is_null()) {
    column.append_null();
  } else if (column.type() == Type::Text) {
    column.append_text(value.get_ref<const std::string&>());
  } else if (column.type() != Type::Float64) {
    column.append_int(value.get<std::int64_t>());
  } else if (value.is_string()) {
    column.append_float(value == "inf" ? HUGE_VAL : -HUGE_VAL);
  } else {
    column.append_float(value.get<double>());
  }
}

Json row_json(const Batch& batch, std::size_t row) {
  Json values = Json::array();
  for (const ColumnPtr& column : batch.columns()) {
    values.push_back(value_json(*column, row));
  }
  return values;
}

Batch rows_of(std::initializer_list<const Json*> rows, std::span<const Field> fields) {
  Batch batch(rows.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    Column column(fields[i].type);
    for (const Json* row : rows) {
      append_value(column, row->at(i));
    }
    batch.add(std::move(column));
  }
  return batch;
}

StoredType type_of(const Json& name) {
  const auto type = name == "null" ? Type::Null : stored_type_named(name.get<std::string>());
  return type ? *type : throw Error("the manifest has an unknown type");
}

Json level_json(const Level& level) {
  Json values = Json::array();
  for (std::size_t row = 0; row < level.values.size(); ++row) {
    values.push_back(value_json(level.values, row));
  }
  return {{"kind", level_kind_names[static_cast<std::size_t>(level.kind)]},
          {"expression", level.expression},
          {"type", type_name(level.type)},
          {"values", level.awaits_cuts ? Json() : values},
          {"groups", level.groups},
          {"count", level.count}};
}

Level level_of(const Json& json) {
  const auto* kind = std::ranges::find(level_kind_names, json.at("kind").get<std::string>());
  if (kind == level_kind_names.end()) {
    throw Error("the manifest has an unknown kind of partition");
  }
  const Type type = type_of(json.at("type")).type;
  Level level{static_cast<Level::Kind>(kind - level_kind_names.begin()),
              json.at("expression"),
              type,
              Column(type),
              json.at("groups"),
              json.at("count"),
              json.at("values").is_null()};
  for (const Json& value : json.at("values")) {
    append_value(level.values, value);
  }
  return level;
}

template <class T, class Convert>
Json list_json(const std::vector<T>& items, Convert convert) {
  Json list = Json::array();
  for (const T& item : items) {
    list.push_back(convert(item));
  }
  return list;
}

Json definition_json(const TableDefinition& definition) {
  const auto field_json = [](const Field& field) -> Json {
    Json json = {{"name", field.name}, {"type", type_name(StoredType(field.type, field.bits))}};
    if (field.hidden) {
      json["hidden"] = true;
    }
    return json;
  };
  const auto index_json = [](const TableIndex& index) -> Json {
    return {{"on", index.on}, {"with", index.with}};
  };
  return {{"columns", list_json(definition.schema, field_json)},
          {"levels", list_json(definition.levels, level_json)},
          {"order", definition.order},
          {"unique", definition.is_unique},
          {"layout", definition.is_by_rows ? "rows" : "columns"},
          {"indexes", list_json(definition.indexes, index_json)}};
}

TableDefinition definition_of(const Json& json) {
  TableDefinition definition;
  for (const Json& column : json.at("columns")) {
    const StoredType type = type_of(column.at("type"));
    definition.schema.push_back(
        {column.at("name"), type.type, column.value("hidden", false), type.bits});
  }
  const auto columns_of = [&](const Json& list) {
    auto columns = list.get<std::vector<std::size_t>>();
    if (!columns.empty() && std::ranges::max(columns) >= definition.schema.size()) {
      throw Error("the manifest names a column that it lacks");
    }
    return columns;
  };
  for (const Json& level : json.at("levels")) {
    definition.levels.push_back(level_of(level));
  }
  definition.order = columns_of(json.at("order"));
  definition.is_unique = json.at("unique");
  definition.is_by_rows = json.at("layout") == "rows";
  for (const Json& index : json.at("indexes")) {
    definition.indexes.push_back({columns_of(index.at("on")), columns_of(index.at("with"))});
  }
  return definition;
}

Json file_json(const StoredFile& file) {
  Json json = {{"path", file.path}, {"bytes", file.bytes}, {"checksum", hex(file.checksum)}};
  if (file.seal) {
    json["seal"] = hex(*file.seal);
  }
  return json;
}

StoredFile file_of(const Json& json) {
  StoredFile file{json.at("path"), json.at("bytes"), from_hex(json.at("checksum"))};
  if (json.contains("seal")) {
    file.seal = from_hex(json.at("seal"));
  }
  if (("/" + file.path).find("/../") != std::string::npos) {
    throw Error("the manifest names a file outside the table");
  }
  return file;
}

Json part_json(const Part& part) {
  return {{"file", file_json(part.file)},
          {"writer", part.writer},
          {"layer", part.layer},
          {"rows", part.rows},
          {"longest_run", part.longest_run},
          {"least", row_json(part.bounds, 0)},
          {"greatest", row_json(part.bounds, 1)},
          {"deleted_rows", part.deleted_rows},
          {"deletions", part.deletions ? file_json(*part.deletions) : Json()},
          {"indexes", list_json(part.indexes, file_json)}};
}

Part part_of(const Json& json, const TableDefinition& definition) {
  Part part{file_of(json.at("file")),
            json.at("writer"),
            json.at("layer"),
            json.at("rows"),
            json.at("longest_run"),
            rows_of({&json.at("least"), &json.at("greatest")}, definition.schema),
            json.at("deleted_rows")};
  if (!json.at("deletions").is_null()) {
    part.deletions = file_of(json.at("deletions"));
  }
  for (std::size_t i = 0; i < definition.indexes.size(); ++i) {
    part.indexes.push_back(file_of(json.at("indexes").at(i)));
  }
  return part;
}

Json partition_json(const Partition& partition) {
  return {{"key", row_json(partition.key, 0)}, {"parts", list_json(partition.parts, part_json)}};
}

Manifest manifest_of(const Json& json) {
  Manifest manifest{json.at("version"), definition_of(json.at("definition")), {}, {}};
  const Schema whole = manifest.definition.whole_schema();
  for (const Json& entry : json.at("partitions")) {
    Partition partition{
        rows_of({&entry.at("key")}, std::span(whole).subspan(manifest.definition.level_column(0))),
        {}};
    for (const Json& part : entry.at("parts")) {
      partition.parts.push_back(part_of(part, manifest.definition));
    }
    manifest.partitions.push_back(std::move(partition));
  }
  for (const Json& file : json.at("retired")) {
    manifest.retired.push_back({file.at("path"), file.at("bytes"), file.at("since")});
  }
  return manifest;
}

std::string text_of(const Json& json) {
  try {
    return json.dump();
  } catch (const Json::type_error&) {
    throw Error("a table's names and texts must be UTF-8");
  }
}

}  // namespace

std::string definition_text(const TableDefinition& definition) {
  return text_of(definition_json(definition));
}

std::string partition_text(const Partition& partition) {
  return text_of(partition_json(partition));
}

std::string manifest_text(const Manifest& manifest) {
  const auto retired_json = [](const RetiredFile& file) -> Json {
    return {{"path", file.path}, {"bytes", file.bytes}, {"since", file.since}};
  };
  const std::string body = text_of({{"version", manifest.version},
                                    {"definition", definition_json(manifest.definition)},
                                    {"partitions", list_json(manifest.partitions, partition_json)},
                                    {"retired", list_json(manifest.retired, retired_json)}}) +
                           "\n";
  return text_of({{"format", format_version},
                  {"checksum", hex(XXH3_64bits(body.data(), body.size()))}}) +
         "\n" + body;
}

Manifest parse_manifest(std::string_view text) {
  try {
    const std::string_view body = text.substr(text.find('\n') + 1);
    const Json head = Json::parse(text.substr(0, text.find('\n')));
    if (const auto format = head.at("format").get<std::uint64_t>(); format > format_version) {
      throw Error(fmt::format("the table is of format {}, and this quern reads those up to {}",
                              format, format_version),
                  "use a newer quern");
    }
    if (head.at("checksum") != hex(XXH3_64bits(body.data(), body.size()))) {
      throw Error("the manifest is damaged: it fails its checksum");
    }
    return manifest_of(Json::parse(body));
  } catch (const Json::exception&) {
    throw Error("the manifest is damaged");
  }
}

}  // namespace quern::detail
