#include "formats/database/load.h"

#include <fmt/format.h>

#include <algorithm>

#include "columns/storage.h"
#include "connector/host.h"
#include "formats/database/column_types.h"
#include "formats/database/sink.h"
#include "formats/database/upserter.h"

namespace quern::detail {
namespace {

using Names = Database::Names;

// Of a column that may hold times, the first value shows how other programs spell them. A first
// offset of 0 may be London's in winter, so a value with another is the better example.
void add_examples(const Database& database, SqlTarget& target) {
  constexpr int all_rows = -1;
  constexpr int sample_rows = 1000;
  for (SqlColumn& column : target.columns) {
    const auto look_for = [&](std::string_view condition, int rows) {
      const std::vector<Names> first = database.rows_of(fmt::format(
          "select substr(x, 1, 64) from (select {} as x from {} not indexed limit {}) where {} "
          "limit 1",
          database.quoted(column.name), database.quoted(target.table), rows, condition));
      column.example = first.empty() ? column.example : first[0][0];
    };
    const Type type = type_declared(column.declared, target.flavour).stored.type;
    if (!is_number(type) && type != Type::Bool) {
      look_for("x <> ''", is_temporal(type) ? all_rows : sample_rows);
    }
    if (is_kept_in_utc(column)) {
      look_for("substr(x, 11) glob '*[+-]*[1-9]*'", all_rows);
    }
  }
}

SqlTarget table_as_it_is(const Database& database, const SqlAddress& address) {
  SqlTarget target{database.flavour(), database.table_at(address)};
  target.columns = database.columns_of(target.table);
  if (target.flavour == SqlFlavour::Sqlite) {
    add_examples(database, target);
  }
  return target;
}

SqlTarget look_at(const Database& database, const SqlAddress& address, ImportMode mode,
                  const Names& key) {
  SqlTarget target = table_as_it_is(database, address);
  target.key = key;
  if (target.columns.empty()) {
    if (mode == ImportMode::Upsert && key.empty()) {
      throw Error(setting("mode", "upsert") + " needs " + setting("key") + " to create the table");
    }
    return target;
  }
  database.expect_transactions(target.table);
  if (const auto others = mode == ImportMode::Replace ? database.dependent_tables(target.table)
                                                      : std::vector<Names>();
      !others.empty()) {
    throw Error(setting("mode", "replace") + " would also delete or change rows of the table " +
                    in_quotes(others[0][0]) + ", which refers to this one",
                "use " + setting("mode", "upsert"));
  }
  // The key of a table that exists must be one that the database upholds.
  if (!key.empty() || mode == ImportMode::Upsert) {
    target.key = find_key(database, target.table, key).columns();
  }
  return target;
}

// Rank 0's. Collective.
SqlTarget shared(Host& host, const SqlTarget& own) {
  Bytes bytes;
  put(bytes, own.flavour);
  put_text(bytes, own.table.schema);
  put_text(bytes, own.table.name);
  put(bytes, own.key.size());
  std::ranges::for_each(own.key, [&](const std::string& name) { put_text(bytes, name); });
  for (const SqlColumn& column : own.columns) {
    put_text(bytes, column.name);
    put_text(bytes, column.declared);
    put(bytes, std::array{column.has_default, column.is_required});
    put_text(bytes, column.example);
  }
  bytes = host.broadcast(std::move(bytes));
  WireReader in(bytes);
  SqlTarget target{in.get<SqlFlavour>(), {std::string(in.get_text()), std::string(in.get_text())}};
  target.key.resize(in.get<std::size_t>());
  std::ranges::generate(target.key, [&] { return in.get_text(); });
  while (!in.done()) {
    target.columns.push_back(
        {std::string(in.get_text()), std::string(in.get_text()), in.get<bool>(), in.get<bool>()});
    target.columns.back().example = in.get_text();
  }
  return target;
}

}  // namespace

void check_load(const std::string& url) {
  if (const SqlAddress address(url); address.table.name.empty()) {
    throw Error::usage("a database as a target needs ?table=NAME").at(address.shown);
  }
}

OpenedOutput start_load(const OutputRequest& request) {
  struct Load {
    explicit Load(const std::string& url) : address(url) {}

    SqlAddress address;
    std::unique_ptr<Database> database;
    SqlTarget target;
    std::unique_ptr<Sink> sink;
  };
  const auto load = std::make_shared<Load>(request.path);
  const SqlAddress& address = load->address;
  const ImportMode mode = request.options.mode;
  if (request.is_input(request.path)) {
    throw Error("the table is an input, so it cannot take the output",
                address.client == SqlAddress::Client::Odbc
                    ? "if they are two tables of one name, give the schema of each"
                    : "")
        .at(address.shown);
  }
  address.placed([&] {
    if (request.host.rank() == 0) {
      load->database = Database::open(address, SqlAccess::Write);
      load->target = look_at(*load->database, address, mode, request.options.key);
    }
  });
  load->target = shared(request.host, load->target);
  load->sink = database_sink(load->database.get(), address, load->target, mode);
  return {std::shared_ptr<Sink>(load, load->sink.get()),
          [load, mode](const Schema& schema) {
            return load->address.placed([&] { return fitted(schema, load->target, mode); });
          },
          mode == ImportMode::Upsert ? load->target.key : Names()};
}

std::optional<Schema> database_schema(Host& host, const std::string& url) {
  SqlTarget target;
  host.together([&] {
    check_load(url);
    const SqlAddress address(url);
    address.placed([&] {
      if (host.rank() == 0) {
        target = table_as_it_is(*Database::open(address, SqlAccess::Write), address);
      }
    });
    target = shared(host, target);
  });
  Schema schema;
  for (const SqlColumn& column : target.columns) {
    const SqlType type = type_declared(column.declared, target.flavour);
    const bool takes_several =
        type.is_decimal || type.stored != type_of_column(column, target.flavour).stored;
    schema.push_back({column.name, takes_several ? Type::Null : type.stored.type});
  }
  return schema.empty() ? std::nullopt : std::optional(schema);
}

}  // namespace quern::detail
