#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/database/client.h"

namespace quern::detail {

/// A unique index on whole columns, which covers all rows.
struct SqlKey {
  struct Part {
    std::string column;
    /// The index's, in SQL. Empty if that is the column's own.
    std::string collation = {};
    /// Whether different texts may count as equal, as `a` and `A`, `é` and `e`, or `a` and `a `.
    bool is_blind = false;
  };

  std::vector<Part> parts;
  /// Whether `upsert_clause` can go by it.
  bool suits_clause = true;

  std::vector<std::string> columns() const;
  bool is_blind() const;
  /// In any order and case.
  bool is_on(const std::vector<std::string>& names) const;
};

/// A connection, and the SQL in which flavours differ. Names go in as they are, and are quoted
/// here.
class Database {
 public:
  using Names = std::vector<std::string>;

  /// What one statement may bind.
  struct Limits {
    std::size_t values;
    std::size_t bytes;
  };

  /// With SqlAccess::Read, nothing that it runs can change the database.
  static std::unique_ptr<Database> open(const SqlAddress& address, SqlAccess access);

  explicit Database(std::unique_ptr<SqlClient> client) : client_(std::move(client)) {}
  virtual ~Database() = default;

  SqlClient& client() const { return *client_; }
  SqlFlavour flavour() const { return client_->flavour(); }

  std::string quoted(const std::string& name) const;
  std::string quoted(const Names& names) const;
  std::string quoted(const TableName& table) const;
  /// The condition that a row has the key, with a `?` for each part.
  std::string has_key(const SqlKey& key) const;

  /// A small result as text, in which null is empty.
  std::vector<Names> rows_of(const std::string& sql, const Names& values = {}) const;

  /// The table that the URL means, which need not exist. Throws if its schema does not, or if the
  /// URL fits two tables.
  TableName table_at(const SqlAddress& address) const;
  /// None if there is no such table.
  virtual std::vector<SqlColumn> columns_of(const TableName& table) const = 0;
  /// One for each set of columns.
  std::vector<SqlKey> unique_keys(const TableName& table) const;

  /// The columns of a query's result.
  virtual std::vector<SqlColumn> describe(const std::string& query) const {
    return client_->prepare(query)->columns();
  }
  /// Starts a query whose result has these columns.
  virtual std::unique_ptr<SqlStatement> start(const std::string& query,
                                              const std::vector<SqlColumn>& columns) const;
  /// A query for a table's rows, in an order that does not depend on the columns, if it can.
  virtual std::string select(const TableName& table, const std::vector<SqlColumn>& columns) const;

  virtual Limits limits() const = 0;
  /// Throws unless a failed load would leave the table as it was.
  virtual void expect_transactions(const TableName& /*table*/) const {}
  /// The other tables whose rows change when this one's are deleted, a row for each.
  virtual std::vector<Names> dependent_tables(const TableName& table) const = 0;
  /// Within a transaction. Makes other loads of the table wait for its end, if they would not.
  virtual void claim(const TableName& /*table*/) const {}
  /// Within a transaction. If there are none, nobody adds any until that ends, if the flavour can.
  virtual bool has_rows(const TableName& table) const;

  /// What follows the columns of a new table.
  virtual std::string table_options() const { return {}; }
  /// Whether creating a table commits, so that no rollback undoes it.
  virtual bool creation_commits() const { return false; }
  virtual void drop_if_empty(const TableName& /*table*/) const {}

  /// Inserts so many rows, with a `?` for each value.
  std::string insert(const TableName& table, const Names& columns, std::size_t rows) const;
  /// What makes an insert set `others` in the row that has its key. Empty if the flavour has no
  /// such clause.
  virtual std::string upsert_clause(const Names& /*key*/, const Names& /*others*/) const {
    return {};
  }

 protected:
  struct IndexPart {
    std::string index;
    /// With no column for an expression or a prefix, and in an index of only some rows.
    SqlKey::Part part;
    bool suits_clause = true;
  };

  /// Of all unique indexes, each one's together and in order.
  virtual std::vector<IndexPart> index_parts(const TableName& table) const = 0;
  virtual bool has_schema(const std::string& schema) const = 0;
  /// In bytes, if the server would cut a longer one.
  virtual std::size_t longest_name() const { return std::string::npos; }
  virtual std::string insert_verb() const { return "insert"; }

  /// The upsert clause of SQLite and PostgreSQL.
  std::string on_conflict(const Names& key, const Names& others) const;
  /// A query as it can stand in brackets.
  static std::string as_subquery(const std::string& query);
  /// The rest of a result as text, in which null is empty.
  static std::vector<Names> rows_of(SqlStatement& result);

 private:
  std::unique_ptr<SqlClient> client_;
};

std::unique_ptr<Database> sqlite_database(std::unique_ptr<SqlClient> client, SqlAccess access,
                                          bool is_through_odbc);
std::unique_ptr<Database> mysql_database(std::unique_ptr<SqlClient> client, SqlAccess access);
std::unique_ptr<Database> postgres_database(std::unique_ptr<SqlClient> client, SqlAccess access);
/// For SQL Server, and for any other server that ODBC reaches.
std::unique_ptr<Database> standard_database(std::unique_ptr<SqlClient> client, SqlAccess access);

/// A number as quern writes it, and null as empty text.
std::string cell_text(const SqlCell& cell);

}  // namespace quern::detail
