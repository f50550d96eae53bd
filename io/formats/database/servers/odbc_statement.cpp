#ifdef QUERN_HAS_ODBC

#include "formats/database/servers/odbc_statement.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "columns/names.h"
#include "formats/database/servers/utf16.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

// SQL Server's own types.
constexpr SQLLEN time_with_fractions = -154;
constexpr SQLLEN timestamp_with_offset = -155;
// It refuses a longer SQL_WVARCHAR.
constexpr std::size_t longest_wide_varchar = 4000;

Error odbc_error(const std::pair<std::string, std::string>& diagnostic) {
  return Error(fmt::format("{} (SQLSTATE {})", printable(diagnostic.second), diagnostic.first));
}

// To a catalogue function, no schema means any.
template <class Text>
auto* name_or_any(const Text& name) {
  return name.empty() ? nullptr : odbc_chars(name);
}

}  // namespace

OdbcHandle::OdbcHandle(SQLSMALLINT kind, SQLHANDLE parent) : kind_(kind) {
  if (!SQL_SUCCEEDED(SQLAllocHandle(kind, parent, &handle_))) {
    throw Error("ODBC gives no handle, so the connection may be lost");
  }
}

bool OdbcHandle::check(SQLRETURN status) const {
  if (!SQL_SUCCEEDED(status) && status != SQL_NO_DATA) {
    throw odbc_error(diagnostic(1));
  }
  return status != SQL_NO_DATA;
}

void OdbcHandle::check_strictly(SQLRETURN status) const {
  check(status);
  for (SQLSMALLINT number = 1; status == SQL_SUCCESS_WITH_INFO; ++number) {
    const auto warning = diagnostic(number);
    if (warning.first == "01004" || warning.first == "01S07" || warning.first == "23000") {
      throw odbc_error(warning);
    }
    if (warning.first.empty()) {
      return;
    }
  }
}

std::pair<std::string, std::string> OdbcHandle::diagnostic(SQLSMALLINT number) const {
  std::string state(6, '\0');
  std::string reason(2048, '\0');
  // Past the last one the state is "00000", and a driver that is asked further may crash.
  if (!SQL_SUCCEEDED(SQLGetDiagRec(kind_, handle_, number, odbc_chars(state), nullptr,
                                   odbc_chars(reason), 2047, nullptr))) {
    return {};
  }
  return {state.substr(0, state.find('\0')), reason.substr(0, reason.find('\0'))};
}

void OdbcStatement::prepare(const std::string& sql) {
  handle_.check(driver_.is_wide ? SQLPrepareW(handle_.get(), odbc_chars(to_utf16(sql)), SQL_NTS)
                                : SQLPrepare(handle_.get(), odbc_chars(sql), SQL_NTS));
}

void OdbcStatement::execute(const std::string& sql) {
  handle_.check(driver_.is_wide ? SQLExecDirectW(handle_.get(), odbc_chars(to_utf16(sql)), SQL_NTS)
                                : SQLExecDirect(handle_.get(), odbc_chars(sql), SQL_NTS));
}

void OdbcStatement::list_unique_indexes(const TableName& table) {
  handle_.check(SQLStatisticsW(handle_.get(), nullptr, 0, name_or_any(to_utf16(table.schema)),
                               SQL_NTS, odbc_chars(to_utf16(table.name)), SQL_NTS, SQL_INDEX_UNIQUE,
                               SQL_QUICK));
}

void OdbcStatement::list_references_to(const TableName& table) {
  handle_.check(SQLForeignKeysW(handle_.get(), nullptr, 0, name_or_any(to_utf16(table.schema)),
                                SQL_NTS, odbc_chars(to_utf16(table.name)), SQL_NTS, nullptr, 0,
                                nullptr, 0, nullptr, 0));
}

std::vector<SqlColumn> OdbcStatement::columns() {
  std::vector<SqlColumn> all;
  for (SQLUSMALLINT i = 1, count = column_count(); i <= count; ++i) {
    SqlColumn& column = all.emplace_back(SqlColumn{text_of(i, SQL_DESC_LABEL), declared_type(i)});
    if (driver_.flavour == SqlFlavour::Mysql) {
      column.origin_table = {text_of(i, SQL_DESC_CATALOG_NAME),
                             text_of(i, SQL_DESC_BASE_TABLE_NAME)};
      column.origin_name = text_of(i, SQL_DESC_BASE_COLUMN_NAME);
    } else if (driver_.flavour != SqlFlavour::Postgres) {  // whose driver would ask the server
      column.has_default = number_of(i, SQL_DESC_AUTO_UNIQUE_VALUE) == SQL_TRUE;
    }
  }
  return all;
}

void OdbcStatement::run(std::span<const SqlCell> values) {
  SQLFreeStmt(handle_.get(), SQL_CLOSE);
  parameters_.resize(values.size());
  for (SQLUSMALLINT index = 0; const SqlCell& value : values) {
    bind(value, index++);
  }
  handle_.check_strictly(SQLExecute(handle_.get()));
  kinds_.clear();
}

// SQL Server runs no other statement while a result is open.
bool OdbcStatement::next() {
  if (kinds_.empty()) {
    for (SQLUSMALLINT i = 1, count = column_count(); i <= count; ++i) {
      kinds_.push_back(number_of(i, SQL_DESC_CONCISE_TYPE));
    }
    texts_.resize(kinds_.size());
  }
  const bool has_row = handle_.check(SQLFetch(handle_.get()));
  if (!has_row) {
    SQLFreeStmt(handle_.get(), SQL_CLOSE);
  }
  return has_row;
}

// As text, a float may be rounded, and an integer is whole whatever its width.
SqlCell OdbcStatement::cell(std::size_t column) {
  const auto number = static_cast<SQLUSMALLINT>(column + 1);
  const SQLLEN kind = driver_.flavour == SqlFlavour::Sqlite ? SQL_VARCHAR : kinds_[column];
  if (kind == SQL_REAL) {
    return fetch_real<float>(number, SQL_C_FLOAT);
  }
  if (kind == SQL_DOUBLE || kind == SQL_FLOAT) {
    return fetch_real<double>(number, SQL_C_DOUBLE);
  }
  const bool is_binary = kind == SQL_BINARY || kind == SQL_VARBINARY || kind == SQL_LONGVARBINARY;
  if (driver_.is_wide && !is_binary) {
    const auto wide = fetch_text(number, SQL_C_WCHAR, wide_room_);
    return wide ? SqlCell(texts_[column] = from_utf16(*wide)) : SqlCell();
  }
  const auto text = fetch_text(number, is_binary ? SQL_C_BINARY : SQL_C_CHAR, texts_[column]);
  return text ? SqlCell(*text) : SqlCell();
}

SQLUSMALLINT OdbcStatement::column_count() const {
  SQLSMALLINT count = 0;
  handle_.check(SQLNumResultCols(handle_.get(), &count));
  return static_cast<SQLUSMALLINT>(count);
}

std::string OdbcStatement::text_of(SQLUSMALLINT column, SQLUSMALLINT field) const {
  constexpr SQLSMALLINT room = 1024;
  SQLSMALLINT length = 0;
  if (driver_.is_wide) {
    std::array<char16_t, room + 1> wide{};
    SQLColAttributeW(handle_.get(), column, field, wide.data(), room, &length, nullptr);
    return from_utf16(wide.data());
  }
  std::array<char, room + 1> text{};
  SQLColAttribute(handle_.get(), column, field, text.data(), room, &length, nullptr);
  return text.data();
}

SQLLEN OdbcStatement::number_of(SQLUSMALLINT column, SQLUSMALLINT field) const {
  SQLLEN number = 0;
  SQLColAttribute(handle_.get(), column, field, nullptr, 0, nullptr, &number);
  return number;
}

std::string OdbcStatement::declared_type(SQLUSMALLINT column) const {
  std::string name = lower(text_of(column, SQL_DESC_TYPE_NAME));
  const bool is_postgres = driver_.flavour == SqlFlavour::Postgres;
  if (driver_.flavour == SqlFlavour::Sqlite ||
      (is_postgres && (name == "bool" || name == "money" || name == "timetz"))) {
    return name;
  }
  const SQLLEN scale = number_of(column, SQL_DESC_SCALE);
  const SQLLEN length = number_of(column, SQL_DESC_LENGTH);
  const char* sign = number_of(column, SQL_DESC_UNSIGNED) == SQL_TRUE ? " unsigned" : "";
  switch (number_of(column, SQL_DESC_CONCISE_TYPE)) {
    case SQL_BIT: return "boolean";
    case SQL_TINYINT: return fmt::format("tinyint{}", sign);
    case SQL_SMALLINT: return fmt::format("smallint{}", sign);
    case SQL_INTEGER: return fmt::format("int{}", sign);
    case SQL_BIGINT: return fmt::format("bigint{}", sign);
    case SQL_REAL: return "float32";
    case SQL_FLOAT:
    case SQL_DOUBLE: return "double";
    case SQL_NUMERIC:
    case SQL_DECIMAL:
      return fmt::format("decimal({},{})", number_of(column, SQL_DESC_PRECISION), scale);
    case SQL_TYPE_DATE: return "date";
    case time_with_fractions:
    case SQL_TYPE_TIME: return fmt::format("time({})", scale);
    case timestamp_with_offset: return fmt::format("datetimeoffset({})", scale);
    case SQL_TYPE_TIMESTAMP: {
      const bool tells_more = name == "timestamptz" || driver_.flavour == SqlFlavour::SqlServer;
      return fmt::format("{}({})", tells_more ? name : "datetime", scale);
    }
    case SQL_CHAR:
    case SQL_WCHAR: return fmt::format("char({})", length);
    case SQL_VARCHAR:
    case SQL_WVARCHAR: return length > 0 ? fmt::format("varchar({})", length) : "text";
    default: return "text";
  }
}

void OdbcStatement::bind(const SqlCell& value, SQLUSMALLINT index) {
  Parameter& parameter = parameters_[index];
  const auto bind_as = [&](SQLSMALLINT c_type, SQLSMALLINT sql_type, const void* bytes,
                           SQLLEN length) {
    parameter.length = length;
    const SQLLEN room = std::max<SQLLEN>(length, 1);
    const SQLLEN size = std::max<SQLLEN>(c_type == SQL_C_WCHAR ? length / 2 : length, 1);
    handle_.check(SQLBindParameter(handle_.get(), static_cast<SQLUSMALLINT>(index + 1),
                                   SQL_PARAM_INPUT, c_type, sql_type, static_cast<SQLULEN>(size), 0,
                                   const_cast<void*>(bytes), room, &parameter.length));
  };
  const auto* text = std::get_if<std::string_view>(&value);
  const auto* real = std::get_if<double>(&value);
  if (text != nullptr && driver_.is_wide) {
    const std::u16string& wide = parameter.wide = to_utf16(*text);
    bind_as(SQL_C_WCHAR, wide.size() > longest_wide_varchar ? SQL_WLONGVARCHAR : SQL_WVARCHAR,
            wide.data(), 2 * std::ssize(wide));
  } else if (text != nullptr) {
    bind_as(SQL_C_CHAR, SQL_VARCHAR, text->empty() ? "" : text->data(), std::ssize(*text));
  } else if (real != nullptr && driver_.flavour == SqlFlavour::Postgres) {
    // The driver would send 0.1 as 0.10000000000000001, and a NUMERIC would keep that.
    parameter.digits = fmt::to_string(*real);
    bind_as(SQL_C_CHAR, SQL_VARCHAR, parameter.digits.data(), std::ssize(parameter.digits));
  } else if (real != nullptr) {
    bind_as(SQL_C_DOUBLE, SQL_DOUBLE, real, sizeof *real);
  } else if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    bind_as(SQL_C_SBIGINT, SQL_BIGINT, integer, sizeof *integer);
  } else {
    bind_as(SQL_C_CHAR, SQL_VARCHAR, "", SQL_NULL_DATA);
  }
}

template <class T>
SqlCell OdbcStatement::fetch_real(SQLUSMALLINT column, SQLSMALLINT c_type) const {
  T value = 0;
  SQLLEN length = 0;
  handle_.check(SQLGetData(handle_.get(), column, c_type, &value, sizeof value, &length));
  return length == SQL_NULL_DATA ? SqlCell() : SqlCell(double{value});
}

// A long value comes in parts, and each part of text ends with a zero. ODBC counts in bytes.
template <class Char>
std::optional<std::basic_string_view<Char>> OdbcStatement::fetch_text(
    SQLUSMALLINT column, SQLSMALLINT c_type, std::basic_string<Char>& room) const {
  room.resize(std::max<std::size_t>(room.size(), 256));
  for (std::size_t size = 0;;) {
    const std::size_t free = room.size() - size;
    const std::size_t fitting = free - (c_type == SQL_C_BINARY ? 0 : 1);
    SQLLEN bytes = 0;
    handle_.check(SQLGetData(handle_.get(), column, c_type, room.data() + size,
                             static_cast<SQLLEN>(free * sizeof(Char)), &bytes));
    if (bytes == SQL_NULL_DATA) {
      return std::nullopt;
    }
    const std::size_t length = static_cast<std::size_t>(bytes) / sizeof(Char);
    if (bytes != SQL_NO_TOTAL && length <= fitting) {
      return std::basic_string_view<Char>(room.data(), size + length);
    }
    size += fitting;
    room.resize(2 * room.size());
  }
}

}  // namespace quern::detail

#endif
