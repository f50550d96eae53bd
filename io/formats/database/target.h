#pragma once

#include <optional>

#include "expr/expr.h"
#include "formats/database/client.h"
#include "quern/write.h"

namespace quern::detail {

/// What all ranks know of the table that a load goes to.
struct SqlTarget {
  SqlFlavour flavour = SqlFlavour::Standard;
  TableName table = {};
  /// None if the table is still to be created.
  std::vector<SqlColumn> columns = {};
  std::vector<std::string> key = {};
};

/// The columns under the target's names and types. Throws at once if they do not match. A value
/// that the database would round, replace or refuse for its type makes its row bad.
Selected fitted(const Schema& schema, const SqlTarget& target, ImportMode mode);

}  // namespace quern::detail
