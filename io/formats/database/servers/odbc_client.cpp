#include "formats/database/client.h"
#include "quern/error.h"

#ifdef QUERN_HAS_ODBC

#include <odbcinst.h>

#include <array>
#include <cstdlib>

#include "columns/names.h"
#include "formats/database/servers/odbc_statement.h"

namespace quern::detail {
namespace {

SQLPOINTER as_pointer(std::uintptr_t value) {
  return reinterpret_cast<SQLPOINTER>(value);  // NOLINT(performance-no-int-to-ptr): ODBC's way
}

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

SqlFlavour flavour_of(const std::string& product) {
  if (product == "mariadb" || product == "mysql") {
    return SqlFlavour::Mysql;
  }
  if (product == "postgresql") {
    return SqlFlavour::Postgres;
  }
  if (product == "microsoft sql server") {
    return SqlFlavour::SqlServer;
  }
  return product == "sqlite" ? SqlFlavour::Sqlite : SqlFlavour::Standard;
}

class OdbcClient final : public SqlClient {
 public:
  OdbcClient(const std::string& connection, SqlAccess access)
      : environment_(SQL_HANDLE_ENV, nullptr),
        connection_(SQL_HANDLE_DBC, for_version_3(environment_)) {
    SQLSetConnectAttr(connection_.get(), SQL_ATTR_LOGIN_TIMEOUT, as_pointer(20), 0);
    connection_.check(SQLDriverConnect(connection_.get(), nullptr,
                                       odbc_chars(completed(connection, access)), SQL_NTS, nullptr,
                                       0, nullptr, SQL_DRIVER_NOPROMPT));
    driver_.flavour = flavour_of(information(SQL_DBMS_NAME));
    // These pass UTF-8 through as it is. PostgreSQL's ANSI driver has no wide calls.
    driver_.is_wide = driver_.flavour != SqlFlavour::Sqlite &&
                      driver_.flavour != SqlFlavour::Mysql &&
                      !information(SQL_DRIVER_NAME).starts_with("psqlodbca");
  }
  OdbcClient(const OdbcClient&) = delete;
  OdbcClient& operator=(const OdbcClient&) = delete;

  ~OdbcClient() override {
    SQLEndTran(SQL_HANDLE_DBC, connection_.get(), SQL_ROLLBACK);
    SQLDisconnect(connection_.get());
  }

  SqlFlavour flavour() const override { return driver_.flavour; }

  std::unique_ptr<SqlStatement> prepare(const std::string& sql) override {
    auto statement = std::make_unique<OdbcStatement>(connection_, driver_);
    statement->prepare(sql);
    return statement;
  }
  void execute(const std::string& sql) override {
    OdbcStatement(connection_, driver_).execute(sql);
  }

  void begin() override { set_autocommit(SQL_AUTOCOMMIT_OFF); }
  void commit() override { end(SQL_COMMIT); }
  void rollback() override {
    end(SQL_ROLLBACK);
    set_autocommit(SQL_AUTOCOMMIT_ON);
  }

  std::unique_ptr<SqlStatement> unique_indexes(const TableName& table) override {
    auto statement = std::make_unique<OdbcStatement>(connection_, driver_);
    statement->list_unique_indexes(table);
    return statement;
  }
  std::unique_ptr<SqlStatement> references_to(const TableName& table) override {
    auto statement = std::make_unique<OdbcStatement>(connection_, driver_);
    statement->list_references_to(table);
    return statement;
  }

 private:
  static SQLHANDLE for_version_3(const OdbcHandle& environment) {
    environment.check(
        SQLSetEnvAttr(environment.get(), SQL_ATTR_ODBC_VERSION, as_pointer(SQL_OV_ODBC3), 0));
    return environment.get();
  }

  std::string information(SQLUSMALLINT kind) const {
    std::array<char, 256> text{};
    SQLGetInfo(connection_.get(), kind, text.data(), text.size() - 1, nullptr);
    return lower(text.data());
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
  OdbcDriver driver_;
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
