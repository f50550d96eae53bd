#include "formats/database/sink.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "columns/wire.h"
#include "formats/database/column_types.h"
#include "formats/database/row_sender.h"
#include "formats/database/servers/sqlite_times.h"
#include "formats/database/upserter.h"

namespace quern::detail {
namespace {

using Names = Database::Names;

/// Threads of all ranks turn rows into plain values, and rank 0 sends those in order.
class DatabaseSink final : public Sink {
 public:
  DatabaseSink(const Database* database, const SqlAddress& address, const SqlTarget& target,
               ImportMode mode)
      : database_(database), address_(address), target_(target), mode_(mode) {}

  std::string prepare(const Schema& schema) override {
    if (database_ != nullptr) {
      address_.placed([&] {
        undo();
        start(schema);
      });
    }
    return {};
  }

  void encode(const Batch& batch, std::string& chunk) const override {
    put_batch(chunk, as_sql_values(batch, target_.flavour));
  }

  void write(std::uint64_t /*offset*/, std::string_view bytes) override {
    address_.placed([&] {
      for (WireReader in(bytes); !in.done();) {
        const Batch rows = times_ ? times_->respelt(in.get_batch()) : in.get_batch();
        upserts_ ? upserts_->send(rows) : inserts_->send(rows);
      }
    });
  }

  void commit() override {
    try {
      database_->client().commit();
    } catch (const Error& error) {
      throw Error(error.marked(),
                  target_.flavour == SqlFlavour::Sqlite
                      ? ""
                      : "this was at the commit, so if the connection was lost, the "
                        "table has either all new rows or none")
          .at(address_.shown);
    }
    is_open_ = has_created_ = false;
  }

  void abort() noexcept override {
    try {
      undo();
    } catch (...) {
      return;  // The connection is lost, and with it the transaction.
    }
  }

 private:
  void undo() {
    inserts_.reset();
    upserts_.reset();
    times_.reset();
    if (std::exchange(is_open_, false)) {
      database_->client().rollback();
    }
    if (std::exchange(has_created_, false)) {
      database_->drop_if_empty(target_.table);
    }
  }

  void start(const Schema& schema) {
    const TableName& table = target_.table;
    const bool is_new = target_.columns.empty();
    key_.clear();
    for (const std::string& name : target_.key) {
      key_.push_back(field_index(schema, name));
    }
    if (is_new && database_->creation_commits()) {
      database_->client().execute(creation(schema));
      has_created_ = true;
    }
    database_->client().begin();
    is_open_ = true;
    if (is_new && !has_created_) {
      database_->client().execute(creation(schema));
    }
    database_->claim(table);
    if (mode_ == ImportMode::Safe && database_->has_rows(table)) {
      throw Error(
          "the table already has rows",
          "say what becomes of them with " + setting("mode", "append") + ", replace or upsert");
    }
    if (mode_ == ImportMode::Replace) {
      database_->client().execute("delete from " +
                                  database_->quoted(table));  // TRUNCATE would commit.
    }
    prepare_senders(schema);
  }

  Names key_of(const Schema& schema) const {
    Names names(key_.size());
    std::ranges::transform(key_, names.begin(),
                           [&](std::size_t column) { return schema[column].name; });
    return names;
  }

  std::string creation(const Schema& schema) const {
    Names parts;
    for (const Field& field : schema) {
      const bool is_key = std::ranges::count(key_, parts.size()) != 0;
      parts.push_back(fmt::format("{} {}{}", database_->quoted(field.name),
                                  declaration_of({field.type, field.bits}, target_.flavour, is_key),
                                  is_key ? " NOT NULL" : ""));
    }
    if (!key_.empty()) {
      parts.push_back(fmt::format("PRIMARY KEY ({})", database_->quoted(key_of(schema))));
    }
    return fmt::format("CREATE TABLE {} ({}){}", database_->quoted(target_.table),
                       fmt::join(parts, ", "), database_->table_options());
  }

  void prepare_senders(const Schema& schema) {
    const TableName& table = target_.table;
    if (target_.flavour == SqlFlavour::Sqlite) {
      times_.emplace(*database_, table, target_.columns, schema);
    }
    if (mode_ == ImportMode::Upsert) {
      upserts_.emplace(*database_, table, find_key(*database_, table, key_of(schema)), schema);
      return;
    }
    Names columns(schema.size());
    std::ranges::transform(schema, columns.begin(), &Field::name);
    inserts_.emplace(*database_, [this, columns](std::size_t rows) {
      return database_->insert(target_.table, columns, rows);
    });
    inserts_->count_rows();
  }

  const Database* database_;
  const SqlAddress& address_;
  const SqlTarget& target_;
  ImportMode mode_;
  std::vector<std::size_t> key_;
  bool is_open_ = false;      // the transaction
  bool has_created_ = false;  // the table, outside it
  std::optional<RowSender> inserts_;
  std::optional<Upserter> upserts_;  // in their place
  std::optional<SqliteTimes> times_;
};

}  // namespace

std::unique_ptr<Sink> database_sink(const Database* database, const SqlAddress& address,
                                    const SqlTarget& target, ImportMode mode) {
  return std::make_unique<DatabaseSink>(database, address, target, mode);
}

}  // namespace quern::detail
