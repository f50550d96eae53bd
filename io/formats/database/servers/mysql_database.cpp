#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "formats/database/column_types.h"
#include "formats/database/database.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

constexpr std::string_view of_the_table = "where table_schema = ? and table_name = ?";

class MysqlDatabase final : public Database {
 public:
  // A server drops a client that is slow to take rows after a minute, and cuts or replaces values
  // that do not fit unless its mode is strict.
  MysqlDatabase(std::unique_ptr<SqlClient> connection, SqlAccess access)
      : Database(std::move(connection)), own_schema_(rows_of("select database()").at(0).at(0)) {
    client().execute("set time_zone = '+00:00', net_write_timeout = 86400, wait_timeout = 604800");
    if (access == SqlAccess::Read) {
      client().execute("set session transaction read only");
    } else {
      client().execute(
          "set sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'");
      client().execute("set session transaction isolation level repeatable read");
    }
  }

  std::vector<SqlColumn> columns_of(const TableName& table) const override {
    std::vector<SqlColumn> columns;
    for (const Names& row : rows_of(fmt::format("select column_name, column_type, column_comment, "
                                                "coalesce(column_default, 'NULL') <> 'NULL' or "
                                                "extra rlike 'auto_increment|generated', "
                                                "is_nullable from information_schema.columns {} "
                                                "order by ordinal_position",
                                                of_the_table),
                                    names_of(table))) {
      columns.push_back({row[0], row[1] + (row[2] == instant_comment ? " comment 'UTC'" : ""),
                         row[3] == "1", row[4] == "NO"});
    }
    return columns;
  }

  // A result does not show which of its columns are instants, nor to ODBC which are booleans.
  std::vector<SqlColumn> describe(const std::string& query) const override {
    const auto type_of = [](const SqlColumn& column) {
      return type_declared(column.declared, SqlFlavour::Mysql).stored;
    };
    std::vector<SqlColumn> columns = Database::describe(query);
    std::map<Names, std::vector<SqlColumn>> tables;
    for (SqlColumn& column : columns) {
      const bool is_moment = type_of(column) == Type::Timestamp;
      const Names source = names_of(column.origin_table);
      if (!tables.contains(source)) {
        tables[source] = columns_of(column.origin_table);
      }
      const std::vector<SqlColumn>& known = tables[source];
      const auto origin = std::ranges::find(known, column.origin_name, &SqlColumn::name);
      if (origin != known.end() && origin->declared.starts_with("bit(")) {
        throw Error(
            "the column " + in_quotes(column.name) + " is of type BIT, which comes as bytes",
            "select it as NAME + 0");
      }
      if (origin != known.end() && (is_moment || type_of(column) == StoredType(Type::Int64, 8)) &&
          type_of(*origin) == (is_moment ? Type::Instant : Type::Bool)) {
        column.declared = origin->declared;
      }
    }
    return columns;
  }

  // With no index to use, rows come in the primary key's order. Bits would come as bytes.
  std::string select(const TableName& table, const std::vector<SqlColumn>& columns) const override {
    Names values;
    for (const SqlColumn& column : columns) {
      values.push_back(quoted(column.name) + (column.declared.starts_with("bit(") ? " + 0" : ""));
    }
    const bool is_view =
        rows_of(
            fmt::format("select engine is null from information_schema.tables {}", of_the_table),
            names_of(table))
            .at(0)
            .at(0) == "1";
    return fmt::format("select {}{} from {}{}", values.empty() ? "1" : "", fmt::join(values, ", "),
                       quoted(table), is_view ? "" : " use index ()");
  }

  // The protocol counts values in 16 bits. More than these are no faster.
  Limits limits() const override {
    return {16'384, std::stoull(rows_of("select @@max_allowed_packet").at(0).at(0))};
  }

  void expect_transactions(const TableName& table) const override {
    const Names engine =
        rows_of(
            fmt::format(
                "select coalesce(engine, 'a view'), transactions from information_schema.tables "
                "left join information_schema.engines using (engine) {}",
                of_the_table),
            names_of(table))
            .at(0);
    if (engine[1] != "YES") {
      throw Error(fmt::format("the table is {}, so a failed load could not be undone",
                              printable(engine[0])),
                  engine[0] == "a view"
                      ? "load the table under it"
                      : "ALTER TABLE ... ENGINE = InnoDB gives a table transactions");
    }
  }

  std::vector<Names> dependent_tables(const TableName& table) const override {
    return rows_of(
        "select table_name from information_schema.referential_constraints where "
        "unique_constraint_schema = ? and referenced_table_name = ? and delete_rule not in "
        "('RESTRICT', 'NO ACTION') and (hex(constraint_schema), hex(table_name)) <> "
        "(hex(unique_constraint_schema), hex(referenced_table_name))",
        names_of(table));
  }

  bool has_rows(const TableName& table) const override {
    return !rows_of(fmt::format("select 1 from {} limit 1 for update", quoted(table))).empty();
  }

  // Texts are equal only if their bytes are. MariaDB and MySQL 8 call that by different names.
  std::string table_options() const override {
    const std::vector<Names> exact = rows_of(
        "select collation_name from information_schema.collations where collation_name in "
        "('utf8mb4_nopad_bin', 'utf8mb4_0900_bin') order by 1 desc");
    return " engine = InnoDB character set utf8mb4 collate " +
           (exact.empty() ? "utf8mb4_bin" : exact[0][0]);
  }

  bool creation_commits() const override { return true; }

  // Another load may have come upon the table.
  void drop_if_empty(const TableName& table) const override {
    client().execute(fmt::format("lock tables {} write", quoted(table)));
    if (!has_rows(table)) {
      client().execute("drop table " + quoted(table));
    }
    client().execute("unlock tables");
  }

  std::string upsert_clause(const Names& key, const Names& others) const override {
    Names updates;
    for (const std::string& column : others) {
      updates.push_back(fmt::format("{0} = values({0})", quoted(column)));
    }
    if (updates.empty()) {
      updates.push_back(fmt::format("{0} = {0}", quoted(key[0])));
    }
    return fmt::format(" on duplicate key update {}", fmt::join(updates, ", "));
  }

 private:
  // The values for `of_the_table`.
  Names names_of(const TableName& table) const {
    return {table.schema.empty() ? own_schema_ : table.schema, table.name};
  }

  // The clause matches a row by any unique index. Even a collation that is called binary may
  // ignore spaces at the end.
  std::vector<IndexPart> index_parts(const TableName& table) const override {
    const std::vector<Names> blind =
        rows_of(fmt::format("select column_name from information_schema.columns {} and "
                            "collation_name not rlike '(nopad|0900)_bin$'",
                            of_the_table),
                names_of(table));
    const std::vector<Names> rows =
        rows_of(fmt::format("select index_name, if(sub_part is null, column_name, '') from "
                            "information_schema.statistics {} and non_unique = 0 "
                            "order by index_name, seq_in_index",
                            of_the_table),
                names_of(table));
    std::vector<IndexPart> parts(rows.size());
    std::ranges::transform(rows, parts.begin(), [&](const Names& row) {
      return IndexPart{row[0],
                       {row[1], "", std::ranges::count(blind, Names{row[1]}) != 0},
                       rows.front()[0] == rows.back()[0]};
    });
    return parts;
  }

  bool has_schema(const std::string& schema) const override {
    return !rows_of("select 1 from information_schema.schemata where schema_name = ?", {schema})
                .empty();
  }

  std::string own_schema_;
};

}  // namespace

std::unique_ptr<Database> mysql_database(std::unique_ptr<SqlClient> client, SqlAccess access) {
  return std::make_unique<MysqlDatabase>(std::move(client), access);
}

}  // namespace quern::detail
