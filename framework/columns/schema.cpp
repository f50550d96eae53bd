#include "quern/schema.h"

#include <fmt/core.h>

#include <array>

#include "columns/names.h"
#include "quern/error.h"

namespace quern {
namespace {

struct TypeName {
  std::string_view name;
  Type type;
};

// A type's first name is its own.
constexpr auto type_names = std::to_array<TypeName>({
    {"bool", Type::Bool},
    {"int64", Type::Int64},
    {"float64", Type::Float64},
    {"text", Type::Text},
    {"date", Type::Date},
    {"time", Type::Time},
    {"timestamp", Type::Timestamp},
    {"instant", Type::Instant},
    {"boolean", Type::Bool},
    {"int", Type::Int64},
    {"integer", Type::Int64},
    {"bigint", Type::Int64},
    {"float", Type::Float64},
    {"double", Type::Float64},
    {"varchar", Type::Text},
    {"string", Type::Text},
});

}  // namespace

std::string_view type_name(Type type) {
  for (const TypeName& entry : type_names) {
    if (entry.type == type) {
      return entry.name;
    }
  }
  return "null";
}

std::optional<Type> type_named(std::string_view name) {
  for (const TypeName& entry : type_names) {
    if (detail::equal_ignoring_case(entry.name, name)) {
      return entry.type;
    }
  }
  return std::nullopt;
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
