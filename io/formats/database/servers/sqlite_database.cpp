#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "columns/names.h"
#include "formats/database/database.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

/// SQLite's ODBC driver passes every value as text, and a float with 15 digits. So it is asked for
/// the values as literals, which keep their type and all their digits.
class LiteralRows final : public SqlStatement {
 public:
  LiteralRows(std::unique_ptr<SqlStatement> literals, std::size_t columns)
      : literals_(std::move(literals)), texts_(columns) {}

  std::vector<SqlColumn> columns() override { return literals_->columns(); }
  void run(std::span<const SqlCell> values) override { literals_->run(values); }
  bool next() override { return literals_->next(); }

  SqlCell cell(std::size_t column) override {
    std::string& text = texts_[column] = cell_text(literals_->cell(column));
    if (text.empty()) {
      return {};
    }
    const std::string_view rest = std::string_view(text).substr(1);
    switch (text[0]) {
      case 'i': return parse_integer(rest).value_or(0);
      case 'r': return parse_float(rest).value_or(rest.starts_with('-') ? -HUGE_VAL : HUGE_VAL);
      case 'h': return from_hexadecimal(text);
      default: return rest;
    }
  }

  /// A letter for the type of the column called `name`, and then its value.
  static std::string literal_of(const std::string& name) {
    return fmt::format(
        "case when typeof({0}) = 'integer' then 'i' || {0} when typeof({0}) = 'real' then 'r' || "
        "printf('%!.20e', {0}) when instr(cast({0} as blob), zeroblob(1)) then 'h' || hex({0}) "
        "else 't' || {0} end",
        name);
  }

 private:
  static std::string_view from_hexadecimal(std::string& text) {
    for (std::size_t i = 0; 2 * i + 2 < text.size(); ++i) {
      text[i] = static_cast<char>(std::stoi(text.substr(2 * i + 1, 2), nullptr, 16));
    }
    return std::string_view(text).substr(0, text.size() / 2);
  }

  std::unique_ptr<SqlStatement> literals_;
  std::vector<std::string> texts_;
};

class SqliteDatabase final : public Database {
 public:
  SqliteDatabase(std::unique_ptr<SqlClient> connection, SqlAccess access, bool is_through_odbc)
      : Database(std::move(connection)), is_through_odbc_(is_through_odbc) {
    if (access == SqlAccess::Read) {
      client().execute("pragma query_only = 1");
    } else {
      client().execute("pragma foreign_keys = 1");
    }
  }

  // A lone INTEGER key is the row's number, which SQLite chooses if none is given.
  std::vector<SqlColumn> columns_of(const TableName& table) const override {
    std::vector<SqlColumn> columns;
    for (const Names& row :
         rows_of("select name, type, dflt_value is not null or hidden <> 0 or (pk = 1 and "
                 "lower(type) = "
                 "'integer'), \"notnull\" or pk <> 0 from pragma_table_xinfo(?) where hidden <> 1",
                 {table.name})) {
      columns.push_back({row[0], row[1], row[2] == "1", row[3] == "1"});
    }
    return columns;
  }

  // The ODBC driver knows the columns only once it has run the query, and calls any expression
  // text.
  std::vector<SqlColumn> describe(const std::string& query) const override {
    if (!is_through_odbc_) {
      return Database::describe(query);
    }
    client().execute("pragma query_only = 0");
    client().execute(
        fmt::format("create temporary view quern_query as select * from ({})", as_subquery(query)));
    std::vector<SqlColumn> columns = columns_of({"", "quern_query"});
    client().execute("drop view temp.quern_query");
    client().execute("pragma query_only = 1");
    return columns;
  }

  std::unique_ptr<SqlStatement> start(const std::string& query,
                                      const std::vector<SqlColumn>& columns) const override {
    if (!is_through_odbc_ || columns.empty()) {
      return Database::start(query, columns);
    }
    Names names;
    Names literals;
    while (names.size() < columns.size()) {
      literals.push_back(
          LiteralRows::literal_of(names.emplace_back(fmt::format("c{}", names.size()))));
    }
    const std::string sql =
        fmt::format("select {} from (with quern_rows({}) as ({}) select * from quern_rows)",
                    fmt::join(literals, ", "), fmt::join(names, ", "), as_subquery(query));
    return std::make_unique<LiteralRows>(Database::start(sql, columns), columns.size());
  }

  std::string select(const TableName& table, const std::vector<SqlColumn>& columns) const override {
    return Database::select(table, columns) + " not indexed";
  }

  // SQLite binds up to 32,766 values, and 999 before version 3.32. More are no faster.
  Limits limits() const override { return {999, 1'000'000'000}; }

  std::vector<Names> dependent_tables(const TableName& table) const override {
    return rows_of(
        "select t.name from sqlite_master t, pragma_foreign_key_list(t.name) k where t.type = "
        "'table' and lower(k.\"table\") = lower(?) and lower(t.name) <> lower(k.\"table\") and "
        "k.on_delete in ('CASCADE', 'SET NULL', 'SET DEFAULT')",
        {table.name});
  }

  std::string upsert_clause(const Names& key, const Names& others) const override {
    return on_conflict(key, others);
  }

 private:
  // The table's own rule for conflicts may be to drop rows.
  std::string insert_verb() const override { return "insert or fail"; }

  // A key that is the row's number has no index.
  std::vector<IndexPart> index_parts(const TableName& table) const override {
    std::vector<IndexPart> parts;
    for (const Names& row : rows_of(R"(
select * from (
  select list.name, iif(list.partial, '', part.name), part.coll, part.seqno
  from pragma_index_list(?) list, pragma_index_xinfo(list.name) part
  where list."unique" and part.key
  union all
  select '', name, 'binary', 0 from pragma_table_info(?)
  where pk and not exists (select 1 from pragma_index_list(?) where origin = 'pk'))
order by 1, 4)",
                                    Names(3, table.name))) {
      parts.push_back({row[0], {row[1], quoted(row[2]), lower(row[2]) != "binary"}});
    }
    return parts;
  }

  // Nothing is attached, and what is put into "temp" goes with the connection.
  bool has_schema(const std::string& schema) const override { return lower(schema) == "main"; }

  bool is_through_odbc_;
};

}  // namespace

std::unique_ptr<Database> sqlite_database(std::unique_ptr<SqlClient> client, SqlAccess access,
                                          bool is_through_odbc) {
  return std::make_unique<SqliteDatabase>(std::move(client), access, is_through_odbc);
}

}  // namespace quern::detail
