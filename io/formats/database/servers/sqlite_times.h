#pragma once

// SQLite keeps a time as text, and each program spells it its own way: 09:30:00.25 or
// 09:30:00.250000, with a space or a T, with Z or +00:00. An index takes those for different keys.

#include <list>

#include "formats/database/key_lookup.h"

namespace quern::detail {

/// Spells the times in new rows as a SQLite table does, so that its unique indexes find them.
class SqliteTimes {
 public:
  /// Within the load's transaction. `columns` are the table's, with their examples. It reads all
  /// keys that have a time, and throws at one that it cannot compare.
  SqliteTimes(const Database& database, const TableName& table,
              const std::vector<SqlColumn>& columns, const Schema& schema);
  SqliteTimes(const SqliteTimes&) = delete;
  SqliteTimes& operator=(const SqliteTimes&) = delete;
  ~SqliteTimes();

  /// For rows as `as_sql_values` gives them. A key that the table has gets that row's spelling, and
  /// any other time the separator and the zone of its column's example.
  Batch respelt(const Batch& rows);

 private:
  class TimeColumn;
  class TimeKey;

  std::list<TimeColumn> columns_;
  std::list<TimeKey> keys_;
};

}  // namespace quern::detail
