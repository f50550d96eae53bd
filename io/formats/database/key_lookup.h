#pragma once

#include "formats/database/row_sender.h"

namespace quern::detail {

/// Finds the rows of a table that have some keys, by the database's own idea of what is equal.
class KeyLookup {
 public:
  struct Match {
    std::uint32_t row;  ///< of the keys
    Database::Names values;
  };

  /// A match has the values of the columns `wanted`, as text.
  KeyLookup(const Database& database, const TableName& table, const SqlKey& key,
            const Database::Names& wanted);

  /// `keys` has a column for each part. A key may have several matches, and they have no order.
  std::vector<Match> find(const Batch& keys);

 private:
  std::size_t width_;
  RowSender queries_;
};

}  // namespace quern::detail
