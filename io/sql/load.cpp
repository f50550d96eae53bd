#include "sql/load.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "columns/names.h"
#include "runtime/engine.h"
#include "runtime/operator.h"
#include "sql/column_types.h"
#include "sql/sink.h"

namespace quern::detail {
namespace {

using Names = Database::Names;

std::set<std::string> as_set(const Names& names) {
  std::set<std::string> set;
  for (const std::string& name : names) {
    set.insert(lower(name));
  }
  return set;
}

// The key of a table that exists must be one that the database upholds.
Names choose_key(const Database& database, const std::string& table, ImportMode mode,
                 const Names& given) {
  if (given.empty() && mode != ImportMode::Upsert) {
    return {};
  }
  const std::vector<Names> keys = database.unique_keys(table);
  if (mode == ImportMode::Upsert && keys.size() > 1 && database.flavour() == SqlFlavour::Mysql) {
    throw Error(
        "the table has more than one unique index, and MySQL would update a row that matches any "
        "of them");
  }
  if (given.empty() && keys.size() != 1) {
    throw Error(keys.empty()
                    ? "--mode upsert needs a table with a primary key or a unique index"
                    : "--mode upsert needs --key, as the table has more than one unique index");
  }
  const auto found = std::ranges::find_if(
      keys, [&](const Names& key) { return given.empty() || as_set(key) == as_set(given); });
  if (found == keys.end()) {
    throw Error("the table has no primary key or unique index on just " +
                printable(fmt::to_string(fmt::join(given, ", "))));
  }
  if (std::ranges::count(*found, "") != 0) {
    throw Error(
        "the table's unique index is on an expression or on the start of a column, so it would "
        "take different keys for one");
  }
  return *found;
}

SqlTarget look_at(const Database& database, const std::string& table, ImportMode mode,
                  const Names& key) {
  SqlTarget target{database.flavour(), database.columns_of(table), key};
  if (!target.columns.empty()) {
    database.expect_transactions(table);
    if (const auto others =
            mode == ImportMode::Replace ? database.dependent_tables(table) : std::vector<Names>();
        !others.empty()) {
      throw Error("--mode replace would also delete or change rows of the table " +
                      in_quotes(others[0][0]) + ", which refers to this one",
                  "use --mode upsert");
    }
    target.key = choose_key(database, table, mode, key);
  } else if (mode == ImportMode::Upsert && key.empty()) {
    throw Error("--mode upsert needs --key to create the table");
  }
  return target;
}

// Rank 0's. Collective.
SqlTarget shared(Cluster& cluster, const SqlTarget& own) {
  Bytes bytes;
  put(bytes, own.flavour);
  put(bytes, own.key.size());
  std::ranges::for_each(own.key, [&](const std::string& name) { put_text(bytes, name); });
  for (const SqlColumn& column : own.columns) {
    put_text(bytes, column.name);
    put_text(bytes, column.declared);
    put(bytes, std::array{column.has_default, column.is_required});
  }
  bytes = cluster.broadcast(std::move(bytes));
  WireReader in(bytes);
  SqlTarget target{in.get<SqlFlavour>()};
  target.key.resize(in.get<std::size_t>());
  std::ranges::generate(target.key, [&] { return in.get_text(); });
  while (!in.done()) {
    target.columns.push_back(
        {std::string(in.get_text()), std::string(in.get_text()), in.get<bool>(), in.get<bool>()});
  }
  return target;
}

}  // namespace

void check_load(const std::string& url) {
  if (const SqlAddress address(url); address.table.empty()) {
    throw Error::usage("a database as a target needs ?table=NAME").at(address.shown);
  }
}

Summary load_database(const Dataset& rows, const std::string& url, ImportMode mode,
                      const Names& key) {
  Engine& engine = rows.plan()->engine();
  Summary summary;
  engine.together([&] {
    check_load(url);
    const SqlAddress address(url);
    if (std::ranges::any_of(rows.plan()->sources(),
                            [&](const auto& source) { return source->reads(url); })) {
      throw Error("the table is an input, so it cannot take the output").at(address.shown);
    }
    std::unique_ptr<Database> database;
    SqlTarget target;
    address.placed([&] {
      if (engine.cluster().rank() == 0) {
        database = Database::open(address, SqlAccess::Write);
        target = look_at(*database, address.table, mode, key);
      }
    });
    target = shared(engine.cluster(), target);
    const Dataset fit = address.placed([&] { return fitted(rows, target); });
    summary = write(mode == ImportMode::Upsert ? with_distinct_keys(fit, target.key) : fit,
                    *database_sink(database.get(), address, target, mode));
  });
  return summary;
}

std::optional<Schema> database_schema(Engine& engine, const std::string& url) {
  SqlTarget target;
  engine.together([&] {
    check_load(url);
    const SqlAddress address(url);
    address.placed([&] {
      if (engine.cluster().rank() == 0) {
        const std::unique_ptr<Database> database = Database::open(address, SqlAccess::Write);
        target = {database->flavour(), database->columns_of(address.table)};
      }
    });
    target = shared(engine.cluster(), target);
  });
  Schema schema;
  for (const SqlColumn& column : target.columns) {
    const SqlType type = type_declared(column.declared, target.flavour);
    schema.push_back({column.name, type.is_decimal ? Type::Null : type.stored.type});
  }
  return schema.empty() ? std::nullopt : std::optional(schema);
}

}  // namespace quern::detail
