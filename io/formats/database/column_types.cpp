#include "formats/database/column_types.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "columns/names.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

struct Spellings {
  Type type;
  std::uint8_t bits;
  /// For SQLite, MySQL, SQL Server and all others.
  std::array<std::string_view, 4> by_flavour;
};

// In SQLite an INTEGER key would be the row's number, and INT and FLOAT have 64 bits.
constexpr auto declarations = std::to_array<Spellings>({
    {Type::Null, 64, {"", "LONGTEXT", "NVARCHAR(MAX)", "TEXT"}},
    {Type::Bool, 64, {"BOOLEAN", "TINYINT(1)", "BIT", "BOOLEAN"}},
    {Type::Int64, 8, {"TINYINT", "TINYINT", "SMALLINT", "SMALLINT"}},
    {Type::Int64, 16, {"SMALLINT", "SMALLINT", "SMALLINT", "SMALLINT"}},
    {Type::Int64, 32, {"INT32", "INT", "INT", "INTEGER"}},
    {Type::Int64, 64, {"BIGINT", "BIGINT", "BIGINT", "BIGINT"}},
    {Type::Float64, 32, {"FLOAT32", "FLOAT", "REAL", "REAL"}},
    {Type::Float64, 64, {"DOUBLE", "DOUBLE", "DOUBLE PRECISION", "DOUBLE PRECISION"}},
    {Type::Text, 64, {"TEXT", "LONGTEXT", "NVARCHAR(MAX)", "TEXT"}},
    {Type::Date, 64, {"DATE", "DATE", "DATE", "DATE"}},
    {Type::Time, 64, {"TIME", "TIME(6)", "TIME(6)", "TIME(6)"}},
    {Type::Timestamp, 64, {"TIMESTAMP", "DATETIME(6)", "DATETIME2(6)", "TIMESTAMP(6)"}},
    {Type::Instant,
     64,
     {"TIMESTAMPTZ", "DATETIME(6) COMMENT 'UTC'", "DATETIMEOFFSET(6)",
      "TIMESTAMP(6) WITH TIME ZONE"}},
});

/// A declaration in lower case, such as "decimal(10,2) unsigned".
class Declaration {
 public:
  explicit Declaration(const std::string& declared)
      : text_(lower(declared)), word_(text_.substr(0, text_.find_first_of("( "))) {}

  bool is(std::initializer_list<std::string_view> words) const {
    return std::ranges::count(words, word_) != 0;
  }
  bool has(std::string_view part) const { return text_.find(part) != std::string::npos; }

  /// The number between `mark` and the closing bracket.
  std::optional<int> number_after(char mark) const {
    const std::size_t begin = text_.find(mark) + 1;
    const auto number =
        parse_integer(trim_spaces(std::string_view(text_).substr(begin, text_.find(')') - begin)));
    return begin != 0 && number ? std::optional(static_cast<int>(*number)) : std::nullopt;
  }

 private:
  std::string text_;
  std::string word_;
};

std::optional<Type> temporal_type(const Declaration& declared, SqlFlavour flavour) {
  if (declared.is({"date"})) {
    return Type::Date;
  }
  if (declared.is({"time"})) {
    return declared.has("with time zone") ? std::nullopt : std::optional(Type::Time);
  }
  if (declared.is({"timestamptz", "datetimeoffset"})) {
    return Type::Instant;
  }
  if (!declared.is({"datetime", "datetime2", "smalldatetime", "timestamp"})) {
    return std::nullopt;
  }
  const bool is_instant = declared.has("with time zone") || declared.has("'utc'") ||
                          (flavour == SqlFlavour::Mysql && declared.is({"timestamp"}));
  return is_instant ? Type::Instant : Type::Timestamp;
}

std::int64_t power_of_ten(int exponent) {
  return static_cast<std::int64_t>(std::pow(10, std::clamp(exponent, 0, 18)));
}

// SQL Server's DATETIME counts 300ths of a second, so it keeps hundredths.
std::int64_t step_in_nanos(const Declaration& declared, SqlFlavour flavour) {
  if (flavour == SqlFlavour::Sqlite || declared.is({"date"})) {
    return 1;
  }
  if (flavour == SqlFlavour::SqlServer && declared.is({"datetime", "smalldatetime"})) {
    return declared.is({"datetime"}) ? power_of_ten(7) : 60 * power_of_ten(9);
  }
  const int usual = flavour == SqlFlavour::Postgres ? 6 : 0;
  return power_of_ten(9 - declared.number_after('(').value_or(usual));
}

// Other names follow SQLite's own rules of affinity.
SqlType sqlite_type(const Declaration& declared) {
  if (declared.has("int")) {
    if (declared.is({"tinyint", "smallint"})) {
      return {StoredType(Type::Int64, declared.is({"tinyint"}) ? 8 : 16)};
    }
    return {StoredType(Type::Int64, declared.is({"int32"}) ? 32 : 64)};
  }
  if (declared.has("char") || declared.has("clob") || declared.has("text")) {
    return {Type::Text};
  }
  if (declared.has("blob") || declared.is({""})) {
    return {};
  }
  const bool is_real = declared.has("real") || declared.has("floa") || declared.has("doub");
  return {StoredType(Type::Float64, declared.is({"float32"}) ? 32 : 64), {}, !is_real};
}

// MySQL takes a year of two digits for one near 2000.
std::optional<std::pair<std::int64_t, std::int64_t>> integer_range(const Declaration& declared) {
  if (declared.is({"year"})) {
    return std::pair(1901, 2155);
  }
  for (const auto& [name, bits] : {std::pair("tinyint", 8),
                                   {"smallint", 16},
                                   {"mediumint", 24},
                                   {"int", 32},
                                   {"bigint", 63}}) {
    if (declared.is({name}) && declared.has("unsigned")) {
      return std::pair(0, static_cast<std::int64_t>((std::uint64_t{1} << bits) - 1));
    }
  }
  return std::nullopt;
}

std::uint8_t integer_bits(const Declaration& declared) {
  const int more = declared.has("unsigned") ? 1 : 0;
  if (declared.is({"tinyint", "smallint"})) {
    return static_cast<std::uint8_t>((declared.is({"tinyint"}) ? 8 : 16) << more);
  }
  return declared.is({"mediumint", "int", "integer"}) && more == 0 ? 32 : 64;
}

SqlType text_type(const Declaration& declared) {
  const bool is_padded = declared.is({"char", "nchar", "character"}) && !declared.has("varying");
  const bool has_length = is_padded || declared.is({"varchar", "nvarchar", "character"});
  return {.stored = declared.is({""}) ? Type::Null : Type::Text,
          .length = has_length ? declared.number_after('(') : std::nullopt,
          .drops_last_spaces = is_padded || declared.is({"enum", "set"}),
          .has_code_page = declared.has(code_page_note)};
}

}  // namespace

SqlType type_declared(const std::string& declared, SqlFlavour flavour) {
  const Declaration type(declared);
  const bool is_sqlite = flavour == SqlFlavour::Sqlite;
  if (flavour == SqlFlavour::Postgres && (declared.ends_with(']') || type.is({"bit"}))) {
    return {Type::Text};  // such as {1,2} or 0101
  }
  if (type.is({"bool", "boolean"}) ||
      (type.is({"tinyint", "bit"}) && type.number_after('(') == 1)) {
    return {Type::Bool};
  }
  if (const std::optional<Type> temporal = temporal_type(type, flavour)) {
    return {.stored = *temporal, .step = step_in_nanos(type, flavour)};
  }
  if (is_sqlite) {
    return sqlite_type(type);
  }
  if (type.is({"bigint"}) && type.has("unsigned")) {  // which has up to 20 digits
    return {Type::Int64, 0, true, integer_range(type)};
  }
  if (type.is({"tinyint", "smallint", "mediumint", "int", "integer", "bigint", "year", "bit"})) {
    return {.stored = StoredType(Type::Int64, integer_bits(type)), .range = integer_range(type)};
  }
  if (type.is({"decimal", "numeric", "money"})) {
    const std::optional<int> decimals = type.is({"money"}) ? 2 : type.number_after(',');
    return {.stored = decimals.value_or(1) <= 0 ? Type::Int64 : Type::Float64,
            .decimals = decimals,
            .is_decimal = true,
            .step = power_of_ten(-decimals.value_or(0))};
  }
  if (type.is({"float", "float32", "real", "double"})) {
    return {StoredType(Type::Float64, type.is({"double"}) ? 64 : 32), type.number_after(',')};
  }
  return text_type(type);
}

SqlType type_of_column(const SqlColumn& column, SqlFlavour flavour) {
  SqlType type = type_declared(column.declared, flavour);
  if (type.stored == Type::Timestamp && type_of_value(column.example) == Type::Instant) {
    type.stored = Type::Instant;
  }
  return type;
}

bool is_kept_in_utc(const SqlColumn& column) {
  const std::optional<Moment> example = parse_moment(column.example);
  return type_declared(column.declared, SqlFlavour::Sqlite).stored == Type::Timestamp && example &&
         example->type == Type::Instant && example->offset == 0;
}

std::string declaration_of(StoredType type, SqlFlavour flavour, bool is_key) {
  const auto* const found = std::ranges::find_if(declarations, [type](const Spellings& each) {
    return each.type == type.type && (each.bits == type.bits || each.bits == 64);
  });
  const std::string_view name =
      found->by_flavour[std::min(static_cast<std::size_t>(flavour), found->by_flavour.size() - 1)];
  if (is_key && name == "NVARCHAR(MAX)") {
    return "NVARCHAR(191) COLLATE Latin1_General_100_BIN2";  // The usual one is case-blind.
  }
  // InnoDB allows a key 3,072 bytes, which is four of these.
  return std::string(is_key && name == "LONGTEXT" ? "VARCHAR(191)" : name);
}

}  // namespace quern::detail
