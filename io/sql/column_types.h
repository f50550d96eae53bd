#pragma once

// quern's types in each flavour of SQL, and back.

#include <optional>
#include <string>

#include "quern/schema.h"
#include "sql/client.h"

namespace quern::detail {

struct SqlType {
  /// Type::Null if a column may hold anything.
  StoredType stored = Type::Null;
  /// Of a number or of a second, if the database would round to so many.
  std::optional<int> decimals = {};
  /// Whether it holds both integers and floats as they are, as DECIMAL does.
  bool is_decimal = false;
  /// Of an integer, if the type's width does not tell.
  std::optional<std::pair<std::int64_t, std::int64_t>> range = {};
  /// Of a text, in characters.
  std::optional<int> length = {};
  bool drops_last_spaces = false;
};

/// As MySQL has no type for all instants, a DATETIME has this comment if it holds them.
constexpr std::string_view instant_comment = "UTC";

SqlType type_declared(const std::string& declared, SqlFlavour flavour);

/// What `type_declared` reads back as `type`, if the flavour has such a type.
std::string declaration_of(StoredType type, SqlFlavour flavour, bool is_key);

}  // namespace quern::detail
