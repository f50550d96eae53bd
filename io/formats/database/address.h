#pragma once

#include <cstdint>
#include <string>

#include "quern/error.h"

namespace quern::detail {

struct TableName {
  /// Empty for the connection's own. MySQL calls it a database.
  std::string schema;
  std::string name;

  std::string dotted() const { return schema.empty() ? name : schema + "." + name; }
};

/// A database URL, taken apart. It holds no password.
struct SqlAddress {
  enum class Client : std::uint8_t { Sqlite, Mysql, Odbc };

  /// Throws a usage Error, which does not repeat the URL, if that is malformed or has a password.
  explicit SqlAddress(const std::string& text);

  /// The URL, for messages.
  std::string shown;
  Client client;
  /// A file, the name of a database, or an ODBC connection string.
  std::string database;
  TableName table;
  /// Whether a dot gave the schema. `table.dotted()` may then be a table's own name.
  bool is_split_at_dot = false;
  std::string user;
  std::string host;
  std::string socket;
  unsigned port = 0;

  /// Also true if only the server could tell them apart.
  bool is_same_table(const SqlAddress& other) const;

  /// Runs `work`, and puts the URL before its Error.
  template <class Work>
  auto placed(Work work) const {
    try {
      return work();
    } catch (const Error& error) {
      throw error.at(shown);
    }
  }
};

/// Whether `text` is meant as the URL of a database, even of a kind that SqlAddress refuses.
bool names_database(const std::string& text);

/// The value of `key` in an ODBC connection string, or empty text.
std::string odbc_attribute(std::string_view connection, std::string_view key);

}  // namespace quern::detail
