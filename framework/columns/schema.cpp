#include "quern/schema.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "columns/names.h"
#include "quern/error.h"

namespace quern {
namespace {

struct TypeName {
  std::string_view name;
  Type type;
  std::uint8_t bits = 64;
};

// A type's first name is its own.
constexpr auto type_names = std::to_array<TypeName>({
    {"bool", Type::Bool},           {"int64", Type::Int64},         {"float64", Type::Float64},
    {"text", Type::Text},           {"date", Type::Date},           {"time", Type::Time},
    {"timestamp", Type::Timestamp}, {"instant", Type::Instant},     {"int8", Type::Int64, 8},
    {"int16", Type::Int64, 16},     {"int32", Type::Int64, 32},     {"float32", Type::Float64, 32},
    {"boolean", Type::Bool},        {"int", Type::Int64},           {"integer", Type::Int64},
    {"bigint", Type::Int64},        {"float", Type::Float64},       {"double", Type::Float64},
    {"varchar", Type::Text},        {"string", Type::Text},         {"real", Type::Float64, 32},
    {"smallint", Type::Int64, 16},  {"timestamptz", Type::Instant}, {"datetime", Type::Timestamp},
    {"char", Type::Text},
});

}  // namespace

bool StoredType::holds(std::int64_t value) const {
  const std::int64_t sign = value >> (bits - 1);
  return sign == 0 || sign == -1;
}

// From this bound up, a value rounds to infinity.
bool StoredType::holds(double value) const {
  return bits == 64 || std::fabs(value) < 0x1.FFFFFFp127;
}

std::string_view type_name(StoredType type) {
  for (const TypeName& entry : type_names) {
    if (StoredType(entry.type, entry.bits) == type) {
      return entry.name;
    }
  }
  return "null";
}

std::optional<StoredType> stored_type_named(std::string_view name) {
  for (const TypeName& entry : type_names) {
    if (detail::equal_ignoring_case(entry.name, name)) {
      return StoredType(entry.type, entry.bits);
    }
  }
  return std::nullopt;
}

std::string_view type_name(Type type) { return type_name(StoredType(type)); }

std::optional<Type> type_named(std::string_view name) {
  const auto stored = stored_type_named(name);
  return stored && stored->bits == 64 ? std::optional(stored->type) : std::nullopt;
}

std::optional<std::size_t> find_field(const Schema& schema, std::string_view name) {
  for (const bool exact : {true, false}) {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < schema.size(); ++i) {
      if (exact ? schema[i].name == name : detail::equal_ignoring_case(schema[i].name, name)) {
        found.push_back(i);
      }
    }
    if (found.size() > 1) {
      throw Error(fmt::format("{} could be column {} or column {}", in_quotes(name), found[0] + 1,
                              found[1] + 1),
                  "the columns are " + list_fields(schema));
    }
    if (!found.empty()) {
      return found[0];
    }
  }
  return std::nullopt;
}

std::size_t field_index(const Schema& schema, std::string_view name) {
  if (const auto index = find_field(schema, name)) {
    return *index;
  }
  std::vector<std::string> names;
  for (const Field& field : schema) {
    names.push_back(field.name);
  }
  const std::string suggestion = suggest(name, names);
  throw Error("there is no column " + in_quotes(name),
              suggestion.empty() ? "the columns are " + list_fields(schema) : suggestion);
}

std::string list_fields(const Schema& schema) {
  constexpr std::size_t most = 40;
  std::string list;
  std::size_t count = 0;
  for (const Field& field : schema) {
    if (!field.hidden && ++count <= most) {
      list += (list.empty() ? "" : ", ") + in_quotes(field.name);
    }
  }
  return count > most ? fmt::format("{} and {} more", list, count - most) : list;
}

}  // namespace quern
