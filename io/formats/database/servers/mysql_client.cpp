#include "formats/database/client.h"
#include "quern/error.h"

#ifdef QUERN_HAS_LIBMARIADB

#include <errmsg.h>
#include <fmt/format.h>
#include <mysql.h>

#include <algorithm>
#include <cstdlib>

namespace quern::detail {
namespace {

std::string declared_type(const MYSQL_FIELD& field) {
  const char* sign = (field.flags & UNSIGNED_FLAG) != 0 ? " unsigned" : "";
  switch (field.type) {
    case MYSQL_TYPE_NULL: return "";
    case MYSQL_TYPE_TINY: return fmt::format("tinyint({}){}", field.length, sign);
    case MYSQL_TYPE_SHORT: return fmt::format("smallint{}", sign);
    case MYSQL_TYPE_BIT: return fmt::format("bit({})", field.length);
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG: return fmt::format("int{}", sign);
    case MYSQL_TYPE_YEAR:
    case MYSQL_TYPE_LONGLONG: return "bigint";
    case MYSQL_TYPE_FLOAT: return "float";
    case MYSQL_TYPE_DOUBLE: return "double";
    case MYSQL_TYPE_NEWDECIMAL: return fmt::format("decimal({},{})", field.length, field.decimals);
    case MYSQL_TYPE_DATE: return "date";
    case MYSQL_TYPE_TIME: return "time";
    case MYSQL_TYPE_DATETIME: return "datetime";
    case MYSQL_TYPE_TIMESTAMP: return "timestamp";
    default: return "text";
  }
}

/// A column of the row that has been fetched. The text protocol would round a FLOAT to 6 digits.
struct Slot {
  explicit Slot(const MYSQL_FIELD& field)
      : type(field.type), is_unsigned((field.flags & UNSIGNED_FLAG) != 0) {}

  bool is_integer() const {
    return type == MYSQL_TYPE_TINY || type == MYSQL_TYPE_SHORT || type == MYSQL_TYPE_INT24 ||
           type == MYSQL_TYPE_LONG || (type == MYSQL_TYPE_LONGLONG && !is_unsigned);
  }
  bool is_real() const { return type == MYSQL_TYPE_FLOAT || type == MYSQL_TYPE_DOUBLE; }

  MYSQL_BIND binding() {
    MYSQL_BIND bind{};
    bind.buffer_type = is_integer() ? MYSQL_TYPE_LONGLONG : (is_real() ? type : MYSQL_TYPE_STRING);
    bind.buffer = bytes.data();
    bind.buffer_length = bytes.size();
    bind.length = &length;
    bind.is_null = &is_null;
    return bind;
  }

  template <class T>
  T as() const {
    return *reinterpret_cast<const T*>(bytes.data());
  }

  enum_field_types type;
  bool is_unsigned;
  std::string bytes = std::string(128, '\0');
  unsigned long length = 0;
  my_bool is_null = 0;
};

class MysqlStatement final : public SqlStatement {
 public:
  MysqlStatement(MYSQL* connection, const std::string& sql)
      : connection_(connection), statement_(mysql_stmt_init(connection), mysql_stmt_close) {
    if (!statement_) {
      throw std::bad_alloc();
    }
    check(mysql_stmt_prepare(statement_.get(), sql.data(), sql.size()));
  }
  MysqlStatement(const MysqlStatement&) = delete;
  MysqlStatement& operator=(const MysqlStatement&) = delete;

  ~MysqlStatement() override {
    if (has_unread_rows_) {
      mariadb_cancel(connection_);  // Closing would fetch them all.
    }
  }

  std::vector<SqlColumn> columns() override {
    std::vector<SqlColumn> all;
    for (const MYSQL_FIELD& field : fields()) {
      all.push_back({.name = field.name,
                     .declared = declared_type(field),
                     .origin_table = {field.db, field.org_table},
                     .origin_name = field.org_name});
    }
    return all;
  }

  void run(std::span<const SqlCell> values) override {
    if (mysql_stmt_param_count(statement_.get()) != values.size()) {
      throw Error("the SQL has a ? with no value");
    }
    bindings_.assign(values.size(), {});
    for (auto bind = bindings_.begin(); const SqlCell& value : values) {
      point_at(value, *bind++);
    }
    check(values.empty() ? 0 : mysql_stmt_bind_param(statement_.get(), bindings_.data()));
    check(mysql_stmt_execute(statement_.get()));
    slots_ = std::vector<Slot>(fields().begin(), fields().end());
    has_unread_rows_ = !slots_.empty();
    bind_slots();
  }

  bool next() override {
    const int status = has_unread_rows_ ? mysql_stmt_fetch(statement_.get()) : MYSQL_NO_DATA;
    has_unread_rows_ = status == 0 || status == MYSQL_DATA_TRUNCATED;
    check(status == 1 ? 1 : 0);
    bool has_grown = false;
    for (unsigned column = 0; has_unread_rows_ && column < slots_.size(); ++column) {
      if (Slot& slot = slots_[column]; slot.is_null == 0 && slot.length > slot.bytes.size()) {
        slot.bytes.resize(2 * slot.length);
        MYSQL_BIND whole = slot.binding();
        check(mysql_stmt_fetch_column(statement_.get(), &whole, column, 0));
        has_grown = true;
      }
    }
    if (has_grown) {
      bind_slots();
    }
    return has_unread_rows_;
  }

  SqlCell cell(std::size_t column) override {
    const Slot& slot = slots_[column];
    if (slot.is_null != 0) {
      return {};
    }
    if (slot.is_integer()) {
      return slot.as<std::int64_t>();
    }
    if (slot.is_real()) {
      return slot.type == MYSQL_TYPE_FLOAT ? double{slot.as<float>()} : slot.as<double>();
    }
    return std::string_view(slot.bytes.data(), slot.length);
  }

 private:
  void check(int failed) const {
    if (failed != 0) {
      throw Error(printable(mysql_stmt_error(statement_.get())));
    }
  }

  std::span<const MYSQL_FIELD> fields() const {
    return {mariadb_stmt_fetch_fields(statement_.get()), mysql_stmt_field_count(statement_.get())};
  }

  // The client only reads through the pointer.
  static void point_at(const SqlCell& value, MYSQL_BIND& bind) {
    const void* bytes = nullptr;
    bind.buffer_type = MYSQL_TYPE_NULL;
    if (const auto* text = std::get_if<std::string_view>(&value)) {
      bind.buffer_type = MYSQL_TYPE_STRING;
      bind.buffer_length = text->size();
      bytes = text->empty() ? "" : text->data();
    } else if (const auto* real = std::get_if<double>(&value)) {
      bind.buffer_type = MYSQL_TYPE_DOUBLE;
      bytes = real;
    } else if (const auto* integer = std::get_if<std::int64_t>(&value)) {
      bind.buffer_type = MYSQL_TYPE_LONGLONG;
      bytes = integer;
    }
    bind.buffer = const_cast<void*>(bytes);
  }

  void bind_slots() {
    std::vector<MYSQL_BIND> all(slots_.size());
    std::ranges::transform(slots_, all.begin(), &Slot::binding);
    check(all.empty() ? 0 : mysql_stmt_bind_result(statement_.get(), all.data()));
  }

  MYSQL* connection_;
  std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)> statement_;
  std::vector<MYSQL_BIND> bindings_;
  std::vector<Slot> slots_;
  bool has_unread_rows_ = false;
};

class MysqlClient final : public SqlClient {
 public:
  explicit MysqlClient(const SqlAddress& address) : connection_(mysql_init(nullptr), mysql_close) {
    MYSQL* connection = connection_.get();
    if (connection == nullptr) {
      throw std::bad_alloc();
    }
    constexpr unsigned connect_seconds = 20;
    constexpr unsigned no = 0;
    mysql_options(connection, MYSQL_READ_DEFAULT_GROUP, "quern");  // and [client]
    mysql_options(connection, MYSQL_OPT_CONNECT_TIMEOUT, &connect_seconds);
    mysql_options(connection, MYSQL_OPT_LOCAL_INFILE, &no);
    const auto given = [](const std::string& text) {
      return text.empty() ? nullptr : text.c_str();
    };
    if (mysql_real_connect(connection, given(address.host), given(address.user),
                           std::getenv(password_variable), address.database.c_str(), address.port,
                           given(address.socket), 0) == nullptr) {
      check(1);
    }
    // An option file may have set either. A new connection would go on outside the transaction.
    mysql_options(connection, MYSQL_OPT_RECONNECT, &no);
    check(mysql_set_character_set(connection, "utf8mb4"));
  }

  SqlFlavour flavour() const override { return SqlFlavour::Mysql; }

  std::unique_ptr<SqlStatement> prepare(const std::string& sql) override {
    return std::make_unique<MysqlStatement>(connection_.get(), sql);
  }
  void execute(const std::string& sql) override {
    check(mysql_real_query(connection_.get(), sql.data(), sql.size()));
  }

  void begin() override { execute("start transaction"); }
  void commit() override { execute("commit"); }
  void rollback() override { execute("rollback"); }

 private:
  void check(int failed) const {
    if (failed != 0) {
      throw Error(printable(mysql_error(connection_.get())));
    }
  }

  std::unique_ptr<MYSQL, decltype(&mysql_close)> connection_;
};

}  // namespace

std::unique_ptr<SqlClient> connect_mysql(const SqlAddress& address, SqlAccess /*access*/) {
  return std::make_unique<MysqlClient>(address);
}

#else

namespace quern::detail {

std::unique_ptr<SqlClient> connect_mysql(const SqlAddress& /*address*/, SqlAccess /*access*/) {
  throw Error("this quern was built without MySQL", "install libmariadb-dev, and build it again");
}

#endif

}  // namespace quern::detail
