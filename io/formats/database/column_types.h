#pragma once

// quern's types in each flavour of SQL, and back.

#include <optional>
#include <string>

#include "formats/database/client.h"
#include "quern/schema.h"

namespace quern::detail {

struct SqlType {
  /// Type::Null if a column may hold anything.
  StoredType stored = Type::Null;
  /// Of a number, if the database would round to so many.
  std::optional<int> decimals = {};
  /// Whether it holds both integers and floats as they are, as DECIMAL does.
  bool is_decimal = false;
  /// Of an integer, if the type's width does not tell.
  std::optional<std::pair<std::int64_t, std::int64_t>> range = {};
  /// Of a text, in characters.
  std::optional<int> length = {};
  bool drops_last_spaces = false;
  /// Whether no character beyond ASCII is sure to be kept.
  bool has_code_page = false;
  /// Of a time or an integer: the database would round to a multiple of so many units.
  std::int64_t step = 1;
};

/// As MySQL has no type for all instants, a DATETIME has this comment if it holds them.
constexpr std::string_view instant_comment = "UTC";

/// Ends the declaration of a text column that is not Unicode, if the server would not refuse a
/// character that it lacks.
constexpr std::string_view code_page_note = " with a code page";

SqlType type_declared(const std::string& declared, SqlFlavour flavour);

/// The same, except that a TIMESTAMP of SQLite holds instants if its example has an offset.
SqlType type_of_column(const SqlColumn& column, SqlFlavour flavour);

/// Whether the column's example is at offset 0. SQLite takes a time with no zone to be so too.
bool is_kept_in_utc(const SqlColumn& column);

/// What `type_declared` reads back as `type`, if the flavour has such a type.
std::string declaration_of(StoredType type, SqlFlavour flavour, bool is_key);

}  // namespace quern::detail
