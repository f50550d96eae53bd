#pragma once

#include <functional>
#include <limits>
#include <map>
#include <optional>

#include "formats/database/database.h"
#include "quern/batch.h"

namespace quern::detail {

/// Sends rows through prepared statements that each take many.
class RowSender {
 public:
  /// Takes the result of a statement for the batch's rows from `first_row` on.
  using Reader = std::function<void(SqlStatement& result, std::size_t first_row)>;

  /// `sql_for` gives the statement for so many rows, with a `?` for each of their values.
  RowSender(const Database& database, std::function<std::string(std::size_t rows)> sql_for,
            std::size_t most_rows = std::numeric_limits<std::size_t>::max())
      : client_(database.client()),
        limits_(database.limits()),
        sql_for_(std::move(sql_for)),
        most_rows_(most_rows) {}

  /// For a sender that gets all rows in their first order: an error will say about where it was.
  void count_rows() { sent_ = 0; }

  /// The columns are integers, floats and texts.
  void send(const Batch& batch, const Reader& read = {});

 private:
  SqlClient& client_;
  Database::Limits limits_;
  std::function<std::string(std::size_t)> sql_for_;
  std::size_t most_rows_;
  std::map<std::size_t, std::unique_ptr<SqlStatement>> statements_;  // by rows
  std::vector<SqlCell> cells_;
  std::optional<std::uint64_t> sent_;
};

/// `batch` with such columns. Dates and times become text as the flavour reads it.
Batch as_sql_values(const Batch& batch, SqlFlavour flavour);

}  // namespace quern::detail
