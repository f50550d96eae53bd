#include "sql/database.h"

#include <fmt/format.h>

#include <algorithm>

#include "quern/error.h"

namespace quern::detail {
namespace {

class StandardDatabase final : public Database {
 public:
  using Database::Database;

  // Drivers have no common code for a missing table. If it is something else, creating it fails
  // too.
  std::vector<SqlColumn> columns_of(const std::string& table) const override {
    try {
      const auto none = client().prepare("select * from " + quoted(table) + " where 1 = 0");
      none->run({});
      return none->columns();
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("(SQLSTATE 42") == std::string_view::npos) {
        throw;
      }
      return {};
    }
  }

  // SQL Server binds up to 2,100 values, and takes up to 1,000 rows.
  Limits limits() const override { return {1000, std::size_t{1} << 30}; }

 private:
  std::vector<Names> index_parts(const std::string& table) const override {
    return client().unique_indexes(table);
  }
};

std::unique_ptr<SqlClient> connect(const SqlAddress& address, SqlAccess access) {
  switch (address.client) {
    case SqlAddress::Client::Sqlite: return connect_sqlite(address, access);
    case SqlAddress::Client::Mysql: return connect_mysql(address, access);
    default: return connect_odbc(address, access);
  }
}

}  // namespace

std::unique_ptr<Database> Database::open(const SqlAddress& address, SqlAccess access) {
  std::unique_ptr<SqlClient> client = connect(address, access);
  if (client->flavour() == SqlFlavour::Sqlite) {
    return sqlite_database(std::move(client), access, address.client == SqlAddress::Client::Odbc);
  }
  if (client->flavour() == SqlFlavour::Mysql) {
    return mysql_database(std::move(client), access);
  }
  if (access == SqlAccess::Read) {
    client->begin();  // which is never committed
  }
  return std::make_unique<StandardDatabase>(std::move(client));
}

std::string Database::quoted(const std::string& name) const {
  if (name.find('\0') != std::string::npos) {
    throw Error("a database takes no name with a zero byte, such as " + in_quotes(name));
  }
  const char quote = flavour() == SqlFlavour::Mysql ? '`' : '"';
  std::string text(1, quote);
  for (const char c : name) {
    text.append(c == quote ? 2 : 1, c);
  }
  return text + quote;
}

std::string Database::quoted(const Names& names) const {
  std::string list;
  for (const std::string& name : names) {
    list += (list.empty() ? "" : ", ") + quoted(name);
  }
  return list;
}

std::vector<Database::Names> Database::rows_of(const std::string& sql, const Names& values) const {
  const auto statement = client_->prepare(sql);
  std::vector<SqlCell> cells(values.size());
  std::ranges::transform(values, cells.begin(),
                         [](std::string_view text) { return SqlCell(text); });
  statement->run(cells);
  std::vector<Names> rows;
  for (const std::size_t columns = statement->columns().size(); statement->next();) {
    Names& row = rows.emplace_back();
    while (row.size() < columns) {
      row.push_back(cell_text(statement->cell(row.size())));
    }
  }
  return rows;
}

std::vector<Database::Names> Database::unique_keys(const std::string& table) const {
  std::vector<Names> keys;
  std::string index;
  for (const Names& part : index_parts(table)) {
    if (keys.empty() || part[0] != index) {
      keys.emplace_back();
    }
    index = part[0];
    keys.back().push_back(part[1]);
  }
  return keys;
}

std::unique_ptr<SqlStatement> Database::start(const std::string& query,
                                              std::size_t /*columns*/) const {
  auto statement = client_->prepare(query);
  statement->run({});
  return statement;
}

std::string Database::select(const std::string& table,
                             const std::vector<SqlColumn>& columns) const {
  Names names(columns.size());
  std::ranges::transform(columns, names.begin(), &SqlColumn::name);
  return fmt::format("select {} from {}", names.empty() ? "1" : quoted(names), quoted(table));
}

bool Database::has_rows(const std::string& table) const {
  return rows_of(fmt::format("select case when exists (select 1 from {}) then 1 else 0 end",
                             quoted(table)))
             .at(0)
             .at(0) == "1";
}

std::string cell_text(const SqlCell& cell) {
  if (const auto* text = std::get_if<std::string_view>(&cell)) {
    return std::string(*text);
  }
  if (const auto* real = std::get_if<double>(&cell)) {
    return fmt::to_string(*real);
  }
  return cell.index() == 0 ? "" : fmt::to_string(std::get<std::int64_t>(cell));
}

}  // namespace quern::detail
