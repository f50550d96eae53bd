#pragma once

#include <optional>

#include "quern/write.h"
#include "sql/client.h"

namespace quern::detail {

/// What all ranks know of the table that a load goes to.
struct SqlTarget {
  SqlFlavour flavour = SqlFlavour::Standard;
  TableName table = {};
  /// None if the table is still to be created.
  std::vector<SqlColumn> columns = {};
  std::vector<std::string> key = {};
};

/// `rows` under the target's names and types. Throws at once if the columns do not match. A value
/// that the database would round, replace or refuse for its type makes its row bad.
Dataset fitted(const Dataset& rows, const SqlTarget& target, ImportMode mode);

/// `rows` sorted by `key`. The job fails if two have the same.
Dataset with_distinct_keys(const Dataset& rows, const std::vector<std::string>& key);

}  // namespace quern::detail
