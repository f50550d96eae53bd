#include "sql/sink.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "columns/rows.h"
#include "columns/wire.h"
#include "sql/column_types.h"
#include "sql/row_sender.h"

namespace quern::detail {
namespace {

using Names = Database::Names;

std::string repeated(const std::string& text, std::size_t count, std::string_view between) {
  return fmt::to_string(fmt::join(std::vector<std::string_view>(count, text), between));
}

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
        const Batch rows = in.get_batch();
        if (deletes_) {
          deletes_->send(pick_columns(rows, key_));
        }
        inserts_->send(rows);
      }
    });
  }

  void commit() override {
    try {
      database_->client().commit();
    } catch (const Error& error) {
      throw Error(error.what(), target_.flavour == SqlFlavour::Sqlite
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
    deletes_.reset();
    if (std::exchange(is_open_, false)) {
      database_->client().rollback();
    }
    if (std::exchange(has_created_, false)) {
      database_->drop_if_empty(address_.table);
    }
  }

  void start(const Schema& schema) {
    const std::string table = database_->quoted(address_.table);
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
    if (mode_ == ImportMode::Safe && database_->has_rows(address_.table)) {
      throw Error("the table already has rows",
                  "say what becomes of them with --mode append, replace or upsert");
    }
    if (mode_ == ImportMode::Replace) {
      database_->client().execute("delete from " + table);  // TRUNCATE would commit.
    }
    prepare_senders(schema, table);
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
    return fmt::format("CREATE TABLE {} ({}){}", database_->quoted(address_.table),
                       fmt::join(parts, ", "), database_->table_options());
  }

  void prepare_senders(const Schema& schema, const std::string& table) {
    Names columns(schema.size());
    std::ranges::transform(schema, columns.begin(), &Field::name);
    const std::string upsert =
        mode_ == ImportMode::Upsert ? database_->upsert_clause(key_of(schema), columns) : "";
    const std::string head = fmt::format("{} into {} ({}) values ", database_->insert_verb(), table,
                                         database_->quoted(columns));
    const std::string row = "(" + repeated("?", schema.size(), ",") + ")";
    inserts_.emplace(*database_,
                     [=](std::size_t rows) { return head + repeated(row, rows, ",") + upsert; });
    if (mode_ == ImportMode::Upsert && upsert.empty()) {
      Names equal = key_of(schema);
      for (std::string& name : equal) {
        name = database_->quoted(name) + " = ?";
      }
      deletes_.emplace(
          *database_,
          [table, has_key = fmt::format("({})", fmt::join(equal, " and "))](std::size_t rows) {
            return fmt::format("delete from {} where {}", table, repeated(has_key, rows, " or "));
          });
    }
  }

  const Database* database_;
  const SqlAddress& address_;
  const SqlTarget& target_;
  ImportMode mode_;
  std::vector<std::size_t> key_;
  bool is_open_ = false;      // the transaction
  bool has_created_ = false;  // the table, outside it
  std::optional<RowSender> inserts_;
  std::optional<RowSender> deletes_;
};

}  // namespace

std::unique_ptr<Sink> database_sink(const Database* database, const SqlAddress& address,
                                    const SqlTarget& target, ImportMode mode) {
  return std::make_unique<DatabaseSink>(database, address, target, mode);
}

}  // namespace quern::detail
