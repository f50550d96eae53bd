// Any server as ODBC's own catalogue shows it, and SQL Server, whose catalogue tells more.

#include <fmt/format.h>

#include <algorithm>

#include "formats/database/column_types.h"
#include "formats/database/database.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

class StandardDatabase : public Database {
 public:
  using Database::Database;

  // Drivers have no common code for a missing table. If it is something else, creating it fails
  // too.
  std::vector<SqlColumn> columns_of(const TableName& table) const override {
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

  // A rule that the driver cannot tell may be a cascade.
  std::vector<Names> dependent_tables(const TableName& table) const override {
    enum Place : std::uint8_t {
      Schema = 1,
      Table = 2,
      ChildSchema = 5,
      Child = 6,
      DeleteRule = 10
    };
    constexpr std::string_view restricts = "1";
    constexpr std::string_view does_nothing = "3";
    std::vector<Names> children;
    for (const Names& row : rows_of(*client().references_to(table))) {
      const bool is_itself = row.at(ChildSchema) == row[Schema] && row.at(Child) == row[Table];
      if (!is_itself && row.at(DeleteRule) != restricts && row[DeleteRule] != does_nothing) {
        children.push_back({row[Child]});
      }
    }
    return children;
  }

 private:
  // The catalogue tells no collations, so any may be blind.
  std::vector<IndexPart> index_parts(const TableName& table) const override {
    enum Place : std::uint8_t { Schema = 1, NonUnique = 3, Index = 5, Part = 8, Filter = 12 };
    const std::vector<SqlColumn> columns = columns_of(table);
    std::vector<IndexPart> parts;
    for (const Names& row : rows_of(*client().unique_indexes(table))) {
      if (row.at(NonUnique) != "0") {
        continue;  // It describes the table itself.
      }
      const auto column = std::ranges::find(columns, row.at(Part), &SqlColumn::name);
      parts.push_back({row[Schema] + "." + row[Index], {}});
      if (column != columns.end() && row.at(Filter).empty()) {
        parts.back().part = {column->name, "",
                             type_declared(column->declared, flavour()).stored == Type::Text};
      }
    }
    return parts;
  }

  // The server will name one that it lacks.
  bool has_schema(const std::string& /*schema*/) const override { return true; }
};

class SqlServerDatabase final : public StandardDatabase {
 public:
  // Under some languages, a DATETIME would take 2024-01-02 for the first of February.
  explicit SqlServerDatabase(std::unique_ptr<SqlClient> connection)
      : StandardDatabase(std::move(connection)) {
    client().execute("set dateformat ymd");
  }

  // CHAR, VARCHAR and TEXT put `?` for a character that their code page lacks.
  std::vector<SqlColumn> columns_of(const TableName& table) const override {
    std::vector<SqlColumn> columns = StandardDatabase::columns_of(table);
    const std::vector<Names> narrow = rows_of(
        "select name from sys.columns where object_id = object_id(?) and type_name(system_type_id) "
        "in ('char', 'varchar', 'text') and collation_name not like '%UTF8'",
        {quoted(table)});
    for (SqlColumn& column : columns) {
      column.declared += std::ranges::count(narrow, Names{column.name}) != 0 ? code_page_note : "";
    }
    return columns;
  }

  // Its driver is not documented to report SET NULL or SET DEFAULT.
  std::vector<Names> dependent_tables(const TableName& table) const override {
    return rows_of(
        "select object_name(parent_object_id) from sys.foreign_keys where referenced_object_id = "
        "object_id(?) and delete_referential_action <> 0 and parent_object_id <> "
        "referenced_object_id",
        {quoted(table)});
  }

 private:
  // Every collation ignores spaces at the end.
  std::vector<IndexPart> index_parts(const TableName& table) const override {
    std::vector<IndexPart> parts;
    for (const Names& row : rows_of(R"(
select i.index_id, case when i.has_filter = 0 and c.is_computed = 0 then c.name end,
       c.collation_name
from sys.indexes i
  join sys.index_columns p on p.object_id = i.object_id and p.index_id = i.index_id
  join sys.columns c on c.object_id = p.object_id and c.column_id = p.column_id
where i.object_id = object_id(?) and i.is_unique = 1 and i.is_disabled = 0 and p.key_ordinal > 0
order by i.index_id, p.key_ordinal)",
                                    {quoted(table)})) {
      parts.push_back({row[0], {row[1], "", !row[2].empty()}});
    }
    return parts;
  }
};

}  // namespace

std::unique_ptr<Database> standard_database(std::unique_ptr<SqlClient> client, SqlAccess access) {
  if (access == SqlAccess::Read) {
    client->begin();  // which is never committed
  }
  if (client->flavour() == SqlFlavour::SqlServer) {
    return std::make_unique<SqlServerDatabase>(std::move(client));
  }
  return std::make_unique<StandardDatabase>(std::move(client));
}

}  // namespace quern::detail
