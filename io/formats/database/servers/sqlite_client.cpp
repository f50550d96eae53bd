#include "formats/database/client.h"
#include "quern/error.h"

#ifdef QUERN_HAS_SQLITE3

#include <sqlite3.h>

#include <filesystem>

namespace quern::detail {
namespace {

namespace fs = std::filesystem;

constexpr int lock_milliseconds = 30'000;

[[noreturn]] void fail(sqlite3* database) { throw Error(printable(sqlite3_errmsg(database))); }

class SqliteStatement final : public SqlStatement {
 public:
  SqliteStatement(sqlite3* database, const std::string& sql) : database_(database) {
    const char* rest = sql.c_str();
    statement_ = prepare(rest);
    if (!statement_ || prepare(rest)) {
      throw Error("the SQL must be one statement");
    }
  }

  std::vector<SqlColumn> columns() override {
    std::vector<SqlColumn> all;
    const bool is_query = sqlite3_stmt_readonly(statement_.get()) != 0;
    for (int i = 0; is_query && i < sqlite3_column_count(statement_.get()); ++i) {
      const char* declared = sqlite3_column_decltype(statement_.get(), i);
      all.push_back(
          {sqlite3_column_name(statement_.get(), i), declared != nullptr ? declared : ""});
    }
    return all;
  }

  void run(std::span<const SqlCell> values) override {
    sqlite3_reset(statement_.get());
    for (int index = 1; const SqlCell& value : values) {
      if (bind(index++, value) != SQLITE_OK) {
        fail(database_);
      }
    }
    has_row_ = step();
    is_before_first_ = true;
  }

  bool next() override {
    has_row_ = is_before_first_ ? has_row_ : has_row_ && step();
    is_before_first_ = false;
    return has_row_;
  }

  SqlCell cell(std::size_t column) override {
    sqlite3_value* value = sqlite3_column_value(statement_.get(), static_cast<int>(column));
    switch (sqlite3_value_type(value)) {
      case SQLITE_NULL: return {};
      case SQLITE_INTEGER: return std::int64_t{sqlite3_value_int64(value)};
      case SQLITE_FLOAT: return sqlite3_value_double(value);
      default: break;
    }
    const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
    return std::string_view(text, static_cast<std::size_t>(sqlite3_value_bytes(value)));
  }

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };
  using Handle = std::unique_ptr<sqlite3_stmt, Finalize>;

  Handle prepare(const char*& sql) const {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(database_, sql, -1, &statement, &sql) != SQLITE_OK) {
      fail(database_);
    }
    return Handle(statement);
  }

  int bind(int index, const SqlCell& value) const {
    sqlite3_stmt* statement = statement_.get();
    if (const auto* real = std::get_if<double>(&value)) {
      return sqlite3_bind_double(statement, index, *real);
    }
    if (const auto* integer = std::get_if<std::int64_t>(&value)) {
      return sqlite3_bind_int64(statement, index, *integer);
    }
    const auto* text = std::get_if<std::string_view>(&value);
    return text == nullptr
               ? sqlite3_bind_null(statement, index)
               : sqlite3_bind_text64(statement, index, text->empty() ? "" : text->data(),
                                     text->size(), nullptr, SQLITE_UTF8);
  }

  bool step() const {
    const int status = sqlite3_step(statement_.get());
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
      fail(database_);
    }
    return status == SQLITE_ROW;
  }

  sqlite3* database_;
  Handle statement_;
  bool has_row_ = false;
  bool is_before_first_ = false;
};

class SqliteClient final : public SqlClient {
 public:
  // A reader too opens the file for writing if it may, to undo what a killed writer left.
  SqliteClient(const std::string& path, SqlAccess access)
      : path_(fs::absolute(path)),  // so that no name, such as ":memory:", is special
        is_new_(!fs::exists(fs::symlink_status(path_))) {
    if (is_new_ && access == SqlAccess::Read) {
      throw Error("there is no such file");
    }
    sqlite3* database = nullptr;
    const int status = sqlite3_open_v2(path_.c_str(), &database,
                                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                                           (access == SqlAccess::Write ? SQLITE_OPEN_CREATE : 0),
                                       nullptr);
    database_.reset(database);
    if (status != SQLITE_OK) {
      fail(database);
    }
    sqlite3_busy_timeout(database, lock_milliseconds);
    // Or a misspelt "name" in a query would be read as text.
    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  }
  SqliteClient(const SqliteClient&) = delete;
  SqliteClient& operator=(const SqliteClient&) = delete;

  ~SqliteClient() override {
    database_.reset();
    if (std::error_code ignored; is_new_ && fs::file_size(path_, ignored) == 0) {
      fs::remove(path_, ignored);
    }
  }

  SqlFlavour flavour() const override { return SqlFlavour::Sqlite; }

  std::unique_ptr<SqlStatement> prepare(const std::string& sql) override {
    return std::make_unique<SqliteStatement>(database_.get(), sql);
  }
  void execute(const std::string& sql) override { prepare(sql)->run({}); }

  // While someone reads the file, perhaps this very job, new pages wait in memory. With a timeout,
  // every statement would first wait that long.
  void begin() override {
    sqlite3_busy_timeout(database_.get(), lock_milliseconds);
    execute("begin immediate");
    sqlite3_busy_timeout(database_.get(), 0);
  }
  void commit() override {
    sqlite3_busy_timeout(database_.get(), lock_milliseconds);
    execute("commit");
  }
  void rollback() override { execute("rollback"); }

 private:
  fs::path path_;
  bool is_new_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)> database_{nullptr, sqlite3_close_v2};
};

}  // namespace

std::unique_ptr<SqlClient> connect_sqlite(const SqlAddress& address, SqlAccess access) {
  return std::make_unique<SqliteClient>(address.database, access);
}

#else

namespace quern::detail {

std::unique_ptr<SqlClient> connect_sqlite(const SqlAddress& /*address*/, SqlAccess /*access*/) {
  throw Error("this quern was built without SQLite", "install libsqlite3-dev, and build it again");
}

#endif

}  // namespace quern::detail
