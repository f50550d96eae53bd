#pragma once

// The offsets that instants were written with travel beside them, in a hidden column.

#include <algorithm>
#include <optional>
#include <string>

#include "quern/schema.h"

namespace quern::detail {

/// In seconds. It is named like the call that gives it.
inline Field offsets_field(const std::string& column) {
  return {"utc_offset(" + column + ")", Type::Int64, true};
}

inline bool is_offsets(const Field& field) {
  return field.hidden && field.name.starts_with("utc_offset(");
}

inline std::optional<std::size_t> offsets_of(const Schema& schema, std::size_t column) {
  const auto found = schema[column].type == Type::Instant && !schema[column].hidden
                         ? std::ranges::find(schema, offsets_field(schema[column].name))
                         : schema.end();
  return found == schema.end() ? std::nullopt : std::optional<std::size_t>(found - schema.begin());
}

}  // namespace quern::detail
