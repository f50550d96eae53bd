#pragma once

#include <functional>
#include <map>

#include "quern/batch.h"
#include "sql/database.h"

namespace quern::detail {

/// Sends rows through prepared statements that each take many.
class RowSender {
 public:
  /// `sql_for` gives the statement for so many rows, with a `?` for each of their values.
  RowSender(const Database& database, std::function<std::string(std::size_t rows)> sql_for)
      : client_(database.client()), limits_(database.limits()), sql_for_(std::move(sql_for)) {}

  /// The columns are integers, floats and texts.
  void send(const Batch& batch);

 private:
  SqlClient& client_;
  Database::Limits limits_;
  std::function<std::string(std::size_t)> sql_for_;
  std::map<std::size_t, std::unique_ptr<SqlStatement>> statements_;  // by rows
  std::vector<SqlCell> cells_;
  std::uint64_t sent_ = 0;
};

/// `batch` with such columns. Dates and times become text as the flavour reads it.
Batch as_sql_values(const Batch& batch, SqlFlavour flavour);

}  // namespace quern::detail
