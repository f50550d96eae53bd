// PostgreSQL's ODBC driver leaves much out of its catalogue, such as an index's condition, so this
// asks the server's own.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/database/column_types.h"
#include "formats/database/database.h"

namespace quern::detail {
namespace {

// The columns of the table `?`, each with the type that lies under its domains.
constexpr std::string_view with_plain_columns = R"(
with recursive typed(relation, place, name, type, modifier, has_default, is_required) as (
  select attrelid, attnum, attname, atttypid, atttypmod, atthasdef or attidentity <> '', attnotnull
  from pg_attribute where attrelid = to_regclass(?) and attnum > 0 and not attisdropped
  union all
  select relation, place, name, typbasetype, typtypmod, has_default or typdefault is not null,
         is_required or typnotnull
  from typed join pg_type on oid = type where typtype = 'd'),
plain as (select typed.*, typname from typed join pg_type on oid = type where typtype <> 'd') )";

class PostgresDatabase final : public Database {
 public:
  // A scan would otherwise start wherever another one has got to.
  PostgresDatabase(std::unique_ptr<SqlClient> connection, SqlAccess access)
      : Database(std::move(connection)) {
    client().execute(
        "set client_encoding = 'UTF8'; set time zone 'UTC'; set synchronize_seqscans = off; "
        "set default_transaction_isolation = 'read committed'");
    if (access == SqlAccess::Read) {
      client().execute("set default_transaction_read_only = on");
      client().begin();  // which a cursor needs
    }
  }

  std::vector<SqlColumn> columns_of(const TableName& table) const override {
    std::vector<SqlColumn> columns;
    for (const Names& row :
         rows_of(fmt::format("{} select name, format_type(type, modifier), has_default::int, "
                             "is_required::int from plain order by place",
                             with_plain_columns),
                 {quoted(table)})) {
      columns.push_back({row[0], row[1], row[2] == "1", row[3] == "1"});
    }
    return columns;
  }

  std::vector<SqlColumn> describe(const std::string& query) const override {
    const auto none = Database::start(
        fmt::format("select * from ({}) quern_rows limit 0", as_subquery(query)), {});
    return none->columns();
  }

  // The driver would make 9999-12-31 of infinity, drop a BC or an offset, and misread money.
  std::unique_ptr<SqlStatement> start(const std::string& query,
                                      const std::vector<SqlColumn>& columns) const override {
    Names names;
    Names values;
    for (const SqlColumn& column : columns) {
      const bool is_time = column.declared == "date" || column.declared.starts_with("time");
      const char* cast = column.declared == "money" ? "::numeric" : "";
      names.push_back(fmt::format("c{}", names.size()));
      values.push_back(names.back() +
                       (is_time && !column.declared.ends_with(']') ? "::text" : cast));
    }
    return Database::start(
        columns.empty() ? query
                        : fmt::format("select {} from ({}) quern_rows({})", fmt::join(values, ", "),
                                      as_subquery(query), fmt::join(names, ", ")),
        columns);
  }

  // More values are no faster.
  Limits limits() const override { return {1000, std::size_t{1} << 29}; }

  // Deleting reaches partitions, heirs and the table under a view.
  std::vector<Names> dependent_tables(const TableName& table) const override {
    return rows_of(R"(
with recursive reaches(above, below) as (
  select inhparent, inhrelid from pg_inherits
  union all
  select ev_class, refobjid from pg_rewrite rule join pg_depend on objid = rule.oid
  where classid = 'pg_rewrite'::regclass and refclassid = 'pg_class'::regclass),
emptied(relation) as (
  select to_regclass(?)::oid union select below from emptied join reaches on above = relation)
select relname from pg_constraint join pg_class child on child.oid = conrelid
where contype = 'f' and confdeltype in ('c', 'n', 'd')
  and confrelid in (table emptied) and conrelid not in (table emptied) order by 1)",
                   {quoted(table)});
  }

  // Neither of two loads would see the other's rows. A lock on the table needs more rights than to
  // insert.
  void claim(const TableName& table) const override {
    rows_of("select 1 from pg_advisory_xact_lock(hashtext('quern'), to_regclass(?)::oid::int)",
            {quoted(table)});
  }

  std::string upsert_clause(const Names& key, const Names& others) const override {
    return on_conflict(key, others);
  }

 private:
  std::vector<IndexPart> index_parts(const TableName& table) const override {
    std::vector<IndexPart> parts;
    for (const Names& row : rows_of(std::string(with_plain_columns) + R"(
select indexrelid, case when indpred is null then name end,
       collnamespace::regnamespace || '.' || quote_ident(collname),
       (typname in ('citext', 'bpchar') or not collisdeterministic)::int, indimmediate::int
from pg_index cross join generate_series(0, indnkeyatts - 1) part
  left join plain on place = indkey[part] left join pg_collation on oid = indcollation[part]
where indrelid in (select relation from plain) and indisunique and indisvalid
order by indexrelid, part)",
                                    {quoted(table)})) {
      parts.push_back({row[0], {row[1], row[2], row[3] == "1"}, row[4] == "1"});
    }
    return parts;
  }

  bool has_schema(const std::string& schema) const override {
    return !rows_of("select 1 from pg_namespace where nspname::text = ?", {schema}).empty();
  }

  std::size_t longest_name() const override { return 63; }
};

}  // namespace

std::unique_ptr<Database> postgres_database(std::unique_ptr<SqlClient> client, SqlAccess access) {
  return std::make_unique<PostgresDatabase>(std::move(client), access);
}

}  // namespace quern::detail
