#include "formats/database/address.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <tuple>

#include "columns/names.h"
#include "columns/utf8.h"
#include "files/reach.h"
#include "kernels/parse_value.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

constexpr std::string_view forms =
    "the forms are sqlite:FILE?table=T, mysql://USER@HOST:PORT/DB?table=T and "
    "odbc:CONNECTION?table=T";

Error password_given() {
  return Error::usage("a database URL must hold no password, as others could read it there",
                      "set QUERN_DB_PASSWORD, or keep it in ~/.my.cnf or odbc.ini");
}

std::string scheme_of(const std::string& text) {
  return text.find(':') == std::string::npos ? "" : lower(text.substr(0, text.find(':')));
}

// Removes all up to the first `mark` and that, and returns what came before it.
std::string_view take_until(std::string_view& text, char mark) {
  const std::string_view before = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(before.size() + 1, text.size()));
  return before;
}

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = text.data() + i + 1;
    const bool is_escape = text[i] == '%' && i + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += is_escape ? static_cast<char>(byte) : text[i];
    i += is_escape ? 2 : 0;
  }
  if (!is_utf8(plain) || plain.find('\0') != std::string::npos) {
    throw Error::usage("a name in a database URL must be UTF-8, with no zero byte");
  }
  return plain;
}

// An escaped dot belongs to the name, as do all of them if the schema is given by itself.
void read_table(std::string_view text, SqlAddress& address) {
  const std::size_t dot = text.rfind('.');
  address.is_split_at_dot = address.table.schema.empty() && dot != std::string_view::npos &&
                            dot != 0 && dot + 1 != text.size();
  if (address.is_split_at_dot) {
    address.table.schema = percent_decoded(text.substr(0, dot));
    text.remove_prefix(dot + 1);
  }
  address.table.name = percent_decoded(text);
}

void read_parameters(std::string_view parameters, SqlAddress& address) {
  std::string_view table;
  while (!parameters.empty()) {
    std::string_view value = take_until(parameters, '&');
    const std::string key = lower(take_until(value, '='));
    if (key == "table") {
      table = value;
    } else if (key == "schema") {
      address.table.schema = percent_decoded(value);
    } else if (key == "socket" && address.client == SqlAddress::Client::Mysql) {
      address.socket = percent_decoded(value);
    } else if (key.starts_with("pass") || key == "pwd") {
      throw password_given();
    } else {
      throw Error::usage(
          "a database URL takes table=, schema=, and for mysql socket=, but not " + in_quotes(key),
          "within a name, write & as %26");
    }
  }
  read_table(table, address);
  if (!address.table.schema.empty() && address.table.name.empty()) {
    throw Error::usage("schema= needs table=",
                       "in " + setting("sql") + ", name the schema before the table");
  }
}

void read_server(std::string_view rest, SqlAddress& address) {
  if (!rest.starts_with("//")) {
    throw Error::usage("mysql: must be followed by //", forms);
  }
  rest.remove_prefix(2);
  std::string_view server = take_until(rest, '/');
  address.database = percent_decoded(rest);
  if (const std::size_t at = server.rfind('@'); at != std::string_view::npos) {
    address.user = percent_decoded(server.substr(0, at));
    server.remove_prefix(at + 1);
  }
  if (const std::size_t colon = server.rfind(':');
      colon != std::string_view::npos && !server.ends_with(']')) {
    const std::int64_t port = parse_integer(server.substr(colon + 1)).value_or(0);
    if (port < 1 || port > 65'535) {
      throw Error::usage("the port in a database URL must be from 1 to 65535", forms);
    }
    address.port = static_cast<unsigned>(port);
    server = server.substr(0, colon);
  }
  address.host = server.starts_with('[') ? server.substr(1, server.size() - 2) : server;
}

}  // namespace

bool names_database(const std::string& text) {
  constexpr auto others = std::to_array<std::string_view>({"mariadb", "postgres", "postgresql"});
  const std::string scheme = scheme_of(text);
  return scheme == "sqlite" || scheme == "mysql" || scheme == "odbc" ||
         (std::ranges::count(others, scheme) != 0 && text.compare(scheme.size(), 3, "://") == 0);
}

SqlAddress::SqlAddress(const std::string& text) : shown(printable(text)) {
  const std::string scheme = scheme_of(text);
  if (is_confined()) {
    throw Error("this job may use only some folders, and no database");
  }
  if (scheme.starts_with("postgres")) {
    throw Error::usage("PostgreSQL is reached through ODBC", forms);
  }
  client = scheme == "sqlite" ? Client::Sqlite : (scheme == "odbc" ? Client::Odbc : Client::Mysql);
  const std::string_view rest = std::string_view(text).substr(scheme.size() + 1);
  // A password may hold any character, so whatever could be one is refused.
  if (const std::size_t at = rest.substr(0, rest.rfind("table=")).rfind('@');
      client == Client::Mysql && at != std::string_view::npos && rest.find(':') < at) {
    throw password_given();
  }
  const std::size_t table_at = std::min(lower(rest).find("?table="), lower(rest).find("?schema="));
  const std::size_t end =
      client == Client::Odbc || (client == Client::Sqlite && table_at != std::string::npos)
          ? table_at
          : rest.find('?');
  read_parameters(end == std::string_view::npos ? "" : rest.substr(end + 1), *this);
  if (client == Client::Mysql) {
    read_server(rest.substr(0, end), *this);
  } else {
    database = rest.substr(0, end);
  }
  if (client == Client::Odbc &&
      !(odbc_attribute(rest, "pwd") + odbc_attribute(rest, "password")).empty()) {
    throw password_given();
  }
  if (database.empty()) {
    throw Error::usage("the URL names no database", forms);
  }
}

bool SqlAddress::is_same_table(const SqlAddress& other) const {
  if (client == Client::Sqlite) {
    std::error_code ignored;
    return (equal_ignoring_case(table.name, other.table.name) ||
            equal_ignoring_case(table.dotted(), other.table.dotted())) &&
           std::filesystem::equivalent(database, other.database, ignored);
  }
  const auto server = [](const SqlAddress& a) {
    return std::tuple(a.client, a.client == Client::Odbc ? a.database : "", a.host, a.port,
                      a.socket);
  };
  const auto schema = [](const SqlAddress& a) {
    return a.table.schema.empty() && a.client == Client::Mysql ? a.database : a.table.schema;
  };
  const bool may_share_schema =
      schema(*this) == schema(other) || schema(*this).empty() || schema(other).empty();
  return server(*this) == server(other) &&
         ((may_share_schema && table.name == other.table.name) ||
          (database == other.database && table.dotted() == other.table.dotted()));
}

std::string odbc_attribute(std::string_view connection, std::string_view key) {
  while (!connection.empty()) {
    std::string_view value = take_until(connection, ';');
    if (equal_ignoring_case(trim_spaces(take_until(value, '=')), key)) {
      return std::string(trim_spaces(value));
    }
  }
  return {};
}

}  // namespace quern::detail
