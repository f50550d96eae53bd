#pragma once

// Only for a build with ODBC.

#include <sql.h>
#include <sqlext.h>

#include <optional>
#include <utility>

#include "formats/database/client.h"

namespace quern::detail {

// ODBC's declarations lack const.
inline SQLCHAR* odbc_chars(const std::string& text) {
  return reinterpret_cast<SQLCHAR*>(const_cast<char*>(text.c_str()));
}
inline SQLWCHAR* odbc_chars(const std::u16string& text) {
  static_assert(sizeof(SQLWCHAR) == sizeof(char16_t), "unixODBC's wide text is UTF-16");
  return reinterpret_cast<SQLWCHAR*>(const_cast<char16_t*>(text.c_str()));
}

class OdbcHandle {
 public:
  OdbcHandle(SQLSMALLINT kind, SQLHANDLE parent);
  OdbcHandle(const OdbcHandle&) = delete;
  OdbcHandle& operator=(const OdbcHandle&) = delete;
  ~OdbcHandle() { SQLFreeHandle(kind_, handle_); }

  SQLHANDLE get() const { return handle_; }

  /// Throws if the call failed. Returns false if there was no data.
  bool check(SQLRETURN status) const;
  /// Also throws if the driver warns that it has cut a value or dropped a row.
  void check_strictly(SQLRETURN status) const;

 private:
  /// The SQLSTATE and the message of one of the last call's diagnostics, or empty texts.
  std::pair<std::string, std::string> diagnostic(SQLSMALLINT number) const;

  SQLSMALLINT kind_;
  SQLHANDLE handle_ = nullptr;
};

/// What is at the other end of a connection.
struct OdbcDriver {
  SqlFlavour flavour = SqlFlavour::Standard;
  /// Whether text must pass as UTF-16, since narrow text would go through a code page.
  bool is_wide = false;
};

class OdbcStatement final : public SqlStatement {
 public:
  OdbcStatement(const OdbcHandle& connection, OdbcDriver driver)
      : handle_(SQL_HANDLE_STMT, connection.get()), driver_(driver) {}

  /// One of these comes first.
  void prepare(const std::string& sql);
  void execute(const std::string& sql);
  void list_unique_indexes(const TableName& table);
  void list_references_to(const TableName& table);

  std::vector<SqlColumn> columns() override;
  void run(std::span<const SqlCell> values) override;
  bool next() override;
  SqlCell cell(std::size_t column) override;

 private:
  /// What the driver reads of a bound value, besides the caller's cell.
  struct Parameter {
    SQLLEN length = 0;
    std::string digits;
    std::u16string wide;
  };

  SQLUSMALLINT column_count() const;
  std::string text_of(SQLUSMALLINT column, SQLUSMALLINT field) const;
  SQLLEN number_of(SQLUSMALLINT column, SQLUSMALLINT field) const;
  std::string declared_type(SQLUSMALLINT column) const;
  void bind(const SqlCell& value, SQLUSMALLINT index);
  template <class T>
  SqlCell fetch_real(SQLUSMALLINT column, SQLSMALLINT c_type) const;
  template <class Char>
  std::optional<std::basic_string_view<Char>> fetch_text(SQLUSMALLINT column, SQLSMALLINT c_type,
                                                         std::basic_string<Char>& room) const;

  OdbcHandle handle_;
  OdbcDriver driver_;
  std::vector<Parameter> parameters_;
  std::vector<SQLLEN> kinds_;
  std::vector<std::string> texts_;
  std::u16string wide_room_;
};

}  // namespace quern::detail
