#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quern {

/// Every type but Float64 and Text is held as a 64-bit integer.
enum class Type : std::uint8_t {
  Null,  ///< a column with no values, which converts to any type
  Bool,  ///< 0 or 1
  Int64,
  Float64,
  Text,       ///< UTF-8
  Date,       ///< days since 1970-01-01, in the years 1 to 9999
  Time,       ///< nanoseconds since midnight
  Timestamp,  ///< nanoseconds since 1970-01-01 00:00, on no zone's clock
  Instant,    ///< nanoseconds since 1970-01-01 00:00 UTC
};

/// The name that `cast` and `--type` use, such as "int64".
std::string_view type_name(Type type);

/// The type called `name`, in any case. SQL's usual names, such as "double", are known too.
std::optional<Type> type_named(std::string_view name);

/// A type as files hold it. Numbers may be narrower there than the 64 bits of computation.
struct StoredType {
  StoredType(Type wide, std::uint8_t width = 64) : type(wide), bits(width) {}

  Type type;
  std::uint8_t bits;

  /// Whether a value of the wide type is in range.
  bool holds(std::int64_t value) const;
  bool holds(double value) const;

  bool operator==(const StoredType&) const = default;
};

/// As for a Type, and also "int8", "int16", "int32" and "float32".
std::string_view type_name(StoredType type);
std::optional<StoredType> stored_type_named(std::string_view name);

/// The list of those names, for a message.
constexpr std::string_view stored_type_names =
    "bool, int8, int16, int32, int64, float32, float64, text, date, time, timestamp and instant";

/// A column's name and type.
struct Field {
  std::string name;
  Type type = Type::Null;
  /// Left out of `*` and of output. Sources offer `file_name()` and the like this way.
  bool hidden = false;
  /// How narrow its numbers were stored, while they pass unchanged. A float32 prints as one.
  std::uint8_t bits = 64;
  /// Of text that holds numbers or dates but for a few stray values: their type. Such a column is
  /// converted before it is ordered, as "9.5" would come after "100".
  Type meant = Type::Null;
  /// Of such text: whether some values would lose by it, as 0700 would, so that it is stored as is.
  bool keeps_spelling = false;

  bool operator==(const Field&) const = default;
};

/// The columns of some rows, in order.
using Schema = std::vector<Field>;

/// The index of the field called `name`: exactly, else ignoring case. Throws if several match.
std::optional<std::size_t> find_field(const Schema& schema, std::string_view name);

/// Like `find_field`, but throws an Error that suggests the nearest name if there is none.
std::size_t field_index(const Schema& schema, std::string_view name);

/// The visible fields' names, quoted and separated by commas, for a message.
std::string list_fields(const Schema& schema);

}  // namespace quern
