#include "quern/error.h"
#include "sql/client.h"

#ifdef QUERN_HAS_ODBC

#include <fmt/format.h>
#include <odbcinst.h>
#include <sql.h>
#include <sqlext.h>

#include <array>
#include <cstdlib>

#include "columns/names.h"

namespace quern::detail {
namespace {

// ODBC's declarations lack const.
SQLCHAR* chars(const std::string& text) {
  return reinterpret_cast<SQLCHAR*>(const_cast<char*>(text.c_str()));
}

SQLPOINTER as_pointer(std::uintptr_t value) {
  return reinterpret_cast<SQLPOINTER>(value);  // NOLINT(performance-no-int-to-ptr): ODBC's way
}

class OdbcHandle {
 public:
  OdbcHandle(SQLSMALLINT kind, SQLHANDLE parent) : kind_(kind) {
    if (!SQL_SUCCEEDED(SQLAllocHandle(kind, parent, &handle_))) {
      throw Error("ODBC gives no handle, so the connection may be lost");
    }
  }
  OdbcHandle(const OdbcHandle&) = delete;
  OdbcHandle& operator=(const OdbcHandle&) = delete;
  ~OdbcHandle() { SQLFreeHandle(kind_, handle_); }

  SQLHANDLE get() const { return handle_; }

  /// Returns false if there was no data.
  bool check(SQLRETURN status) const {
    if (SQL_SUCCEEDED(status) || status == SQL_NO_DATA) {
      return status != SQL_NO_DATA;
    }
    std::string state(6, '\0');
    std::string reason(2048, '\0');
    SQLGetDiagRec(kind_, handle_, 1, chars(state), nullptr, chars(reason), 2047, nullptr);
    throw Error(fmt::format("{} (SQLSTATE {})", printable(reason.substr(0, reason.find('\0'))),
                            state.substr(0, 5)));
  }

 private:
  SQLSMALLINT kind_;
  SQLHANDLE handle_ = nullptr;
};

class OdbcStatement final : public SqlStatement {
 public:
  OdbcStatement(const OdbcHandle& connection, SqlFlavour flavour)
      : handle_(SQL_HANDLE_STMT, connection.get()), flavour_(flavour) {}

  const OdbcHandle& handle() const { return handle_; }

  std::vector<SqlColumn> columns() override {
    std::vector<SqlColumn> all;
    for (SQLUSMALLINT i = 1, count = column_count(); i <= count; ++i) {
      all.push_back({text_of(i, SQL_DESC_LABEL), declared_type(i),
                     number_of(i, SQL_DESC_AUTO_UNIQUE_VALUE) == SQL_TRUE, false,
                     text_of(i, SQL_DESC_BASE_TABLE_NAME), text_of(i, SQL_DESC_BASE_COLUMN_NAME)});
    }
    return all;
  }

  void run(std::span<const SqlCell> values) override {
    SQLFreeStmt(handle_.get(), SQL_CLOSE);
    lengths_.resize(values.size());
    for (SQLUSMALLINT index = 0; const SqlCell& value : values) {
      bind(value, index++);
    }
    handle_.check(SQLExecute(handle_.get()));
    kinds_.clear();
  }

  bool next() override {
    if (kinds_.empty()) {
      for (SQLUSMALLINT i = 1, count = column_count(); i <= count; ++i) {
        kinds_.push_back(number_of(i, SQL_DESC_CONCISE_TYPE));
      }
      texts_.resize(kinds_.size());
    }
    return handle_.check(SQLFetch(handle_.get()));
  }

  // As text, a float may be rounded, and an integer is whole whatever its width.
  SqlCell cell(std::size_t column) override {
    const auto number = static_cast<SQLUSMALLINT>(column + 1);
    const SQLLEN kind = flavour_ == SqlFlavour::Sqlite ? SQL_VARCHAR : kinds_[column];
    if (kind == SQL_REAL) {
      return fetch_real<float>(number, SQL_C_FLOAT);
    }
    if (kind == SQL_DOUBLE || kind == SQL_FLOAT) {
      return fetch_real<double>(number, SQL_C_DOUBLE);
    }
    const bool is_binary = kind == SQL_BINARY || kind == SQL_VARBINARY || kind == SQL_LONGVARBINARY;
    return fetch_text(number, is_binary, texts_[column]);
  }

 private:
  SQLUSMALLINT column_count() const {
    SQLSMALLINT count = 0;
    handle_.check(SQLNumResultCols(handle_.get(), &count));
    return static_cast<SQLUSMALLINT>(count);
  }

  std::string text_of(SQLUSMALLINT column, SQLUSMALLINT field) const {
    std::array<char, 1024> text{};
    SQLSMALLINT length = 0;
    SQLColAttribute(handle_.get(), column, field, text.data(), text.size() - 1, &length, nullptr);
    return text.data();
  }

  SQLLEN number_of(SQLUSMALLINT column, SQLUSMALLINT field) const {
    SQLLEN number = 0;
    SQLColAttribute(handle_.get(), column, field, nullptr, 0, nullptr, &number);
    return number;
  }

  std::string declared_type(SQLUSMALLINT column) const {
    std::string name = lower(text_of(column, SQL_DESC_TYPE_NAME));
    if (flavour_ == SqlFlavour::Sqlite || name == "bool") {
      return name;
    }
    const SQLLEN scale = number_of(column, SQL_DESC_SCALE);
    const char* sign = number_of(column, SQL_DESC_UNSIGNED) == SQL_TRUE ? " unsigned" : "";
    switch (number_of(column, SQL_DESC_CONCISE_TYPE)) {
      case SQL_BIT: return "boolean";
      case SQL_TINYINT: return fmt::format("tinyint{}", sign);
      case SQL_SMALLINT: return fmt::format("smallint{}", sign);
      case SQL_INTEGER: return fmt::format("int{}", sign);
      case SQL_BIGINT: return "bigint";
      case SQL_REAL: return "float32";
      case SQL_FLOAT:
      case SQL_DOUBLE: return "double";
      case SQL_NUMERIC:
      case SQL_DECIMAL:
        return fmt::format("decimal({},{})", number_of(column, SQL_DESC_PRECISION), scale);
      case SQL_TYPE_DATE: return "date";
      // ODBC has no fractions in a time of day, so drivers report none.
      case SQL_TYPE_TIME: return "time(6)";
      case SQL_TYPE_TIMESTAMP:
        return fmt::format("{}({})", name == "timestamptz" ? name : "datetime", scale);
      default: return "text";
    }
  }

  void bind(const SqlCell& value, SQLUSMALLINT index) {
    const auto bind_as = [&](SQLSMALLINT c_type, SQLSMALLINT sql_type, const void* bytes,
                             SQLLEN length) {
      lengths_[index] = length;
      const SQLLEN room = std::max<SQLLEN>(length, 1);
      handle_.check(SQLBindParameter(handle_.get(), static_cast<SQLUSMALLINT>(index + 1),
                                     SQL_PARAM_INPUT, c_type, sql_type, static_cast<SQLULEN>(room),
                                     0, const_cast<void*>(bytes), room, &lengths_[index]));
    };
    if (const auto* text = std::get_if<std::string_view>(&value)) {
      bind_as(SQL_C_CHAR, SQL_VARCHAR, text->empty() ? "" : text->data(), std::ssize(*text));
    } else if (const auto* real = std::get_if<double>(&value)) {
      bind_as(SQL_C_DOUBLE, SQL_DOUBLE, real, sizeof *real);
    } else if (const auto* integer = std::get_if<std::int64_t>(&value)) {
      bind_as(SQL_C_SBIGINT, SQL_BIGINT, integer, sizeof *integer);
    } else {
      bind_as(SQL_C_CHAR, SQL_VARCHAR, "", SQL_NULL_DATA);
    }
  }

  template <class T>
  SqlCell fetch_real(SQLUSMALLINT column, SQLSMALLINT c_type) const {
    T value = 0;
    SQLLEN length = 0;
    handle_.check(SQLGetData(handle_.get(), column, c_type, &value, sizeof value, &length));
    return length == SQL_NULL_DATA ? SqlCell() : SqlCell(double{value});
  }

  // A long value comes in parts, and each part of text ends with a zero.
  SqlCell fetch_text(SQLUSMALLINT column, bool is_binary, std::string& room) const {
    room.resize(std::max<std::size_t>(room.size(), 256));
    for (std::size_t size = 0;;) {
      const auto free = static_cast<SQLLEN>(room.size() - size);
      const SQLLEN fitting = free - (is_binary ? 0 : 1);
      SQLLEN length = 0;
      handle_.check(SQLGetData(handle_.get(), column, is_binary ? SQL_C_BINARY : SQL_C_CHAR,
                               room.data() + size, free, &length));
      if (length == SQL_NULL_DATA) {
        return {};
      }
      if (length != SQL_NO_TOTAL && length <= fitting) {
        return std::string_view(room.data(), size + static_cast<std::size_t>(length));
      }
      size += static_cast<std::size_t>(fitting);
      room.resize(2 * room.size());
    }
  }

  OdbcHandle handle_;
  SqlFlavour flavour_;
  std::vector<SQLLEN> lengths_;
  std::vector<SQLLEN> kinds_;
  std::vector<std::string> texts_;
};

std::string driver_of(const std::string& connection) {
  std::array<char, 1024> named{};
  if (const std::string source = odbc_attribute(connection, "dsn"); !source.empty()) {
    SQLGetPrivateProfileString(source.c_str(), "Driver", "", named.data(), named.size(),
                               "odbc.ini");
  }
  return lower(odbc_attribute(connection, "driver") + named.data());
}

// Some drivers need telling not to create a file, to cut integers or to hold a whole result.
std::string completed(std::string connection, SqlAccess access) {
  const bool reads = access == SqlAccess::Read;
  const std::string driver = driver_of(connection);
  connection += connection.ends_with(';') ? "" : ";";
  if (driver.find("sqlite") != std::string::npos) {
    connection.insert(0, reads ? "NoCreat=1;StepAPI=1;BigInt=1;NoWCHAR=1;" : "BigInt=1;NoWCHAR=1;");
  } else if (driver.find("postgres") != std::string::npos ||
             driver.find("psql") != std::string::npos) {
    connection += reads ? "UseDeclareFetch=1;Fetch=4096;LFConversion=0;" : "LFConversion=0;";
  } else if (driver.find("maria") != std::string::npos ||
             driver.find("maodbc") != std::string::npos) {
    connection += reads ? "CHARSET=utf8mb4;NO_CACHE=1;FORWARDONLY=1;" : "CHARSET=utf8mb4;";
  }
  if (const char* password = std::getenv(password_variable)) {
    connection += "PWD={";
    for (const char c : std::string_view(password)) {
      connection.append(c == '}' ? 2 : 1, c);
    }
    connection += "};";
  }
  return connection;
}

class OdbcClient final : public SqlClient {
 public:
  OdbcClient(const std::string& connection, SqlAccess access)
      : environment_(SQL_HANDLE_ENV, nullptr),
        connection_(SQL_HANDLE_DBC, for_version_3(environment_)) {
    SQLSetConnectAttr(connection_.get(), SQL_ATTR_LOGIN_TIMEOUT, as_pointer(20), 0);
    connection_.check(SQLDriverConnect(connection_.get(), nullptr,
                                       chars(completed(connection, access)), SQL_NTS, nullptr, 0,
                                       nullptr, SQL_DRIVER_NOPROMPT));
    std::array<char, 256> name{};
    SQLGetInfo(connection_.get(), SQL_DBMS_NAME, name.data(), name.size() - 1, nullptr);
    product_ = lower(name.data());
    if (product_ == "postgresql") {
      execute_directly("set time zone 'UTC'");  // The driver drops an instant's offset.
    }
  }
  OdbcClient(const OdbcClient&) = delete;
  OdbcClient& operator=(const OdbcClient&) = delete;

  ~OdbcClient() override {
    SQLEndTran(SQL_HANDLE_DBC, connection_.get(), SQL_ROLLBACK);
    SQLDisconnect(connection_.get());
  }

  SqlFlavour flavour() const override {
    if (product_ == "mariadb" || product_ == "mysql") {
      return SqlFlavour::Mysql;
    }
    return product_ == "sqlite" ? SqlFlavour::Sqlite : SqlFlavour::Standard;
  }

  std::unique_ptr<SqlStatement> prepare(const std::string& sql) override {
    auto statement = std::make_unique<OdbcStatement>(connection_, flavour());
    statement->handle().check(SQLPrepare(statement->handle().get(), chars(sql), SQL_NTS));
    return statement;
  }
  void execute(const std::string& sql) override { execute_directly(sql); }

  void begin() override { set_autocommit(SQL_AUTOCOMMIT_OFF); }
  void commit() override { end(SQL_COMMIT); }
  void rollback() override {
    end(SQL_ROLLBACK);
    set_autocommit(SQL_AUTOCOMMIT_ON);
  }

  std::vector<std::vector<std::string>> unique_indexes(const std::string& table) override {
    OdbcStatement parts(connection_, flavour());
    parts.handle().check(SQLStatistics(parts.handle().get(), nullptr, 0, nullptr, 0, chars(table),
                                       SQL_NTS, SQL_INDEX_UNIQUE, SQL_QUICK));
    std::vector<std::vector<std::string>> rows;
    while (parts.next()) {
      const SqlCell index = parts.cell(5);
      if (const SqlCell column = parts.cell(8); index.index() != 0 && column.index() != 0) {
        rows.push_back({std::string(std::get<std::string_view>(index)),
                        std::string(std::get<std::string_view>(column))});
      }
    }
    return rows;
  }

 private:
  static SQLHANDLE for_version_3(const OdbcHandle& environment) {
    environment.check(
        SQLSetEnvAttr(environment.get(), SQL_ATTR_ODBC_VERSION, as_pointer(SQL_OV_ODBC3), 0));
    return environment.get();
  }

  void execute_directly(const std::string& sql) const {
    const OdbcHandle statement(SQL_HANDLE_STMT, connection_.get());
    statement.check(SQLExecDirect(statement.get(), chars(sql), SQL_NTS));
  }

  void set_autocommit(std::uintptr_t value) const {
    connection_.check(
        SQLSetConnectAttr(connection_.get(), SQL_ATTR_AUTOCOMMIT, as_pointer(value), 0));
  }
  void end(SQLSMALLINT how) const {
    connection_.check(SQLEndTran(SQL_HANDLE_DBC, connection_.get(), how));
  }

  OdbcHandle environment_;
  OdbcHandle connection_;
  std::string product_;
};

}  // namespace

std::unique_ptr<SqlClient> connect_odbc(const SqlAddress& address, SqlAccess access) {
  return std::make_unique<OdbcClient>(address.database, access);
}

#else

namespace quern::detail {

std::unique_ptr<SqlClient> connect_odbc(const SqlAddress& /*address*/, SqlAccess /*access*/) {
  throw Error("this quern was built without ODBC", "install unixodbc-dev, and build it again");
}

#endif

}  // namespace quern::detail
