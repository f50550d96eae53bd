#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sql/client.h"

namespace quern::detail {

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

  /// A small result as text, in which null is empty.
  std::vector<Names> rows_of(const std::string& sql, const Names& values = {}) const;

  /// None if there is no such table.
  virtual std::vector<SqlColumn> columns_of(const std::string& table) const = 0;
  /// The columns of each unique index; the primary key first, if the flavour can tell it.
  std::vector<Names> unique_keys(const std::string& table) const;

  /// The columns of a query's result.
  virtual std::vector<SqlColumn> describe(const std::string& query) const {
    return client_->prepare(query)->columns();
  }
  /// Starts a query whose result has `columns` columns.
  virtual std::unique_ptr<SqlStatement> start(const std::string& query, std::size_t columns) const;
  /// A query for a table's rows, in an order that does not depend on the columns, if it can.
  virtual std::string select(const std::string& table, const std::vector<SqlColumn>& columns) const;

  virtual Limits limits() const = 0;
  /// Throws unless a failed load would leave the table as it was.
  virtual void expect_transactions(const std::string& /*table*/) const {}
  /// The tables whose rows change when this one's are deleted.
  virtual std::vector<Names> dependent_tables(const std::string& /*table*/) const { return {}; }
  /// Within a transaction. If there are none, nobody adds any until that ends, if the flavour can.
  virtual bool has_rows(const std::string& table) const;

  /// What follows the columns of a new table.
  virtual std::string table_options() const { return {}; }
  /// Whether creating a table commits, so that no rollback undoes it.
  virtual bool creation_commits() const { return false; }
  virtual void drop_if_empty(const std::string& /*table*/) const {}

  virtual std::string insert_verb() const { return "insert"; }
  /// What makes an insert update the row that has its key. Empty if the flavour has no such clause.
  virtual std::string upsert_clause(const Names& /*key*/, const Names& /*columns*/) const {
    return {};
  }

 protected:
  /// A row of index and column for each part of a unique index. The column is empty for an
  /// expression or a prefix.
  virtual std::vector<Names> index_parts(const std::string& table) const = 0;

 private:
  std::unique_ptr<SqlClient> client_;
};

std::unique_ptr<Database> sqlite_database(std::unique_ptr<SqlClient> client, SqlAccess access,
                                          bool is_through_odbc);
std::unique_ptr<Database> mysql_database(std::unique_ptr<SqlClient> client, SqlAccess access);

/// A number as quern writes it, and null as empty text.
std::string cell_text(const SqlCell& cell);

}  // namespace quern::detail
