#pragma once

// What quern needs of a client library. Errors give the server's reason. An object serves one
// thread at a time.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "formats/database/address.h"

namespace quern::detail {

/// Null, or a value in one of the forms that all clients have. Dates and times are text.
using SqlCell = std::variant<std::monostate, std::int64_t, double, std::string_view>;

/// The kind of SQL that a server speaks, whichever client reaches it.
enum class SqlFlavour : std::uint8_t { Sqlite, Mysql, SqlServer, Postgres, Standard };

enum class SqlAccess : std::uint8_t { Read, Write };

struct SqlColumn {
  std::string name;
  /// Its type in the flavour's words, such as "decimal(10,2)". Empty if it has none.
  std::string declared;
  /// Whether the database fills it if a row gives no value.
  bool has_default = false;
  bool is_required = false;
  /// Of a query's column, where it comes from, if the client can tell.
  TableName origin_table = {};
  std::string origin_name = {};
  /// Of a SQLite column that is to be loaded, its first value. It shows how times are spelt there.
  std::string example = {};
};

class SqlStatement {
 public:
  virtual ~SqlStatement() = default;

  /// Of its result, without running it.
  virtual std::vector<SqlColumn> columns() = 0;

  /// Runs it, or runs it again, with a value for each `?`.
  virtual void run(std::span<const SqlCell> values) = 0;

  /// Moves to the result's next row, as that arrives.
  virtual bool next() = 0;
  /// Once for each column that is wanted, from left to right. Text lasts until `next`.
  virtual SqlCell cell(std::size_t column) = 0;
};

class SqlClient {
 public:
  virtual ~SqlClient() = default;

  virtual SqlFlavour flavour() const = 0;

  /// The result must not outlive the client.
  virtual std::unique_ptr<SqlStatement> prepare(const std::string& sql) = 0;
  virtual void execute(const std::string& sql) = 0;

  /// A client that goes without a commit leaves the rows as they were.
  virtual void begin() = 0;
  virtual void commit() = 0;
  virtual void rollback() = 0;

  /// For a flavour whose catalogue only the client knows: all rows of ODBC's SQLStatistics for the
  /// table's unique indexes, and of SQLForeignKeys for the keys that refer to it.
  virtual std::unique_ptr<SqlStatement> unique_indexes(const TableName& /*table*/) {
    return nullptr;
  }
  virtual std::unique_ptr<SqlStatement> references_to(const TableName& /*table*/) {
    return nullptr;
  }
};

/// These throw an Error that says so if quern was built without the client.
std::unique_ptr<SqlClient> connect_sqlite(const SqlAddress& address, SqlAccess access);
std::unique_ptr<SqlClient> connect_mysql(const SqlAddress& address, SqlAccess access);
std::unique_ptr<SqlClient> connect_odbc(const SqlAddress& address, SqlAccess access);

/// Where a password may be, besides the clients' own files.
constexpr const char* password_variable = "QUERN_DB_PASSWORD";

}  // namespace quern::detail
