#include "formats/database/database.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "columns/names.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

std::string repeated(const std::string& text, std::size_t count) {
  return fmt::to_string(fmt::join(std::vector<std::string_view>(count, text), ","));
}

std::unique_ptr<SqlClient> connect(const SqlAddress& address, SqlAccess access) {
  switch (address.client) {
    case SqlAddress::Client::Sqlite: return connect_sqlite(address, access);
    case SqlAddress::Client::Mysql: return connect_mysql(address, access);
    default: return connect_odbc(address, access);
  }
}

}  // namespace

std::vector<std::string> SqlKey::columns() const {
  std::vector<std::string> names(parts.size());
  std::ranges::transform(parts, names.begin(), &Part::column);
  return names;
}

bool SqlKey::is_blind() const { return std::ranges::any_of(parts, &Part::is_blind); }

bool SqlKey::is_on(const std::vector<std::string>& names) const {
  return std::ranges::is_permutation(columns(), names, equal_ignoring_case);
}

std::unique_ptr<Database> Database::open(const SqlAddress& address, SqlAccess access) {
  std::unique_ptr<SqlClient> client = connect(address, access);
  switch (client->flavour()) {
    case SqlFlavour::Sqlite:
      return sqlite_database(std::move(client), access, address.client == SqlAddress::Client::Odbc);
    case SqlFlavour::Mysql: return mysql_database(std::move(client), access);
    case SqlFlavour::Postgres: return postgres_database(std::move(client), access);
    default: return standard_database(std::move(client), access);
  }
}

std::string Database::quoted(const std::string& name) const {
  if (name.find('\0') != std::string::npos) {
    throw Error("a database takes no name with a zero byte, such as " + in_quotes(name));
  }
  if (name.size() > longest_name()) {
    throw Error(fmt::format("the server would cut the name {} to {} bytes", in_quotes(name),
                            longest_name()));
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

std::string Database::quoted(const TableName& table) const {
  return (table.schema.empty() ? "" : quoted(table.schema) + ".") + quoted(table.name);
}

std::string Database::has_key(const SqlKey& key) const {
  Names equal;
  for (const SqlKey::Part& part : key.parts) {
    equal.push_back(fmt::format("{}{}{} = ?", quoted(part.column),
                                part.collation.empty() ? "" : " collate ", part.collation));
  }
  return fmt::to_string(fmt::join(equal, " and "));
}

std::vector<Database::Names> Database::rows_of(const std::string& sql, const Names& values) const {
  const auto statement = client_->prepare(sql);
  std::vector<SqlCell> cells(values.size());
  std::ranges::transform(values, cells.begin(),
                         [](std::string_view text) { return SqlCell(text); });
  statement->run(cells);
  return rows_of(*statement);
}

std::vector<Database::Names> Database::rows_of(SqlStatement& result) {
  std::vector<Names> rows;
  for (const std::size_t columns = result.columns().size(); result.next();) {
    Names& row = rows.emplace_back();
    while (row.size() < columns) {
      row.push_back(cell_text(result.cell(row.size())));
    }
  }
  return rows;
}

TableName Database::table_at(const SqlAddress& address) const {
  const TableName& table = address.table;
  if (table.schema.empty()) {
    return table;
  }
  const bool schema_exists = has_schema(table.schema);
  if (TableName whole{"", table.dotted()}; address.is_split_at_dot &&
                                           whole.name.size() <= longest_name() &&
                                           !columns_of(whole).empty()) {
    if (schema_exists && !columns_of(table).empty()) {
      throw Error(
          fmt::format("there is a table {} in the schema {}, and also one called {}",
                      in_quotes(table.name), in_quotes(table.schema), in_quotes(whole.name)),
          "for the first, write table=NAME&schema=SCHEMA; for the second, write the dot "
          "as %2E");
    }
    return whole;
  }
  if (!schema_exists) {
    throw Error(
        "there is no schema " + in_quotes(table.schema),
        address.is_split_at_dot ? "if the dot is part of the table's name, write it as %2E" : "");
  }
  return table;
}

std::vector<SqlKey> Database::unique_keys(const TableName& table) const {
  std::vector<SqlKey> indexes;
  std::string name;
  for (const IndexPart& each : index_parts(table)) {
    if (indexes.empty() || each.index != name) {
      indexes.push_back({{}, each.suits_clause});
    }
    name = each.index;
    indexes.back().parts.push_back(each.part);
  }
  std::vector<SqlKey> keys;
  for (const SqlKey& index : indexes) {
    const Names columns = index.columns();
    const auto twin =
        std::ranges::find_if(keys, [&](const SqlKey& key) { return key.is_on(columns); });
    if (twin != keys.end()) {  // A clause would match a row by either.
      const bool suits_clause =
          twin->suits_clause && index.suits_clause && !(twin->is_blind() && index.is_blind());
      *twin = {index.is_blind() ? index.parts : twin->parts, suits_clause};
    } else if (std::ranges::count(columns, "") == 0) {
      keys.push_back(index);
    }
  }
  return keys;
}

std::unique_ptr<SqlStatement> Database::start(const std::string& query,
                                              const std::vector<SqlColumn>& /*columns*/) const {
  auto statement = client_->prepare(query);
  statement->run({});
  return statement;
}

std::string Database::select(const TableName& table, const std::vector<SqlColumn>& columns) const {
  Names names(columns.size());
  std::ranges::transform(columns, names.begin(), &SqlColumn::name);
  return fmt::format("select {} from {}", names.empty() ? "1" : quoted(names), quoted(table));
}

bool Database::has_rows(const TableName& table) const {
  return rows_of(fmt::format("select case when exists (select 1 from {}) then 1 else 0 end",
                             quoted(table)))
             .at(0)
             .at(0) == "1";
}

std::string Database::insert(const TableName& table, const Names& columns, std::size_t rows) const {
  return fmt::format("{} into {} ({}) values {}", insert_verb(), quoted(table), quoted(columns),
                     repeated("(" + repeated("?", columns.size()) + ")", rows));
}

std::string Database::on_conflict(const Names& key, const Names& others) const {
  Names updates;
  for (const std::string& column : others) {
    updates.push_back(fmt::format("{0} = excluded.{0}", quoted(column)));
  }
  return fmt::format(" on conflict ({}) do {}{}", quoted(key),
                     others.empty() ? "nothing" : "update set ", fmt::join(updates, ", "));
}

// The line break ends a comment.
std::string Database::as_subquery(const std::string& query) {
  return query.substr(0, query.find_last_not_of("; \t\r\n") + 1) + "\n";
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
