#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "quern/dataset.h"

namespace quern {

/// The steps of a query, in the order that they run. An empty one is left out.
struct Clauses {
  std::string where = {};
  /// At most one of these two.
  std::string group_by = {};
  std::string over = {};
  /// The order of each series, and that which `first` and `last` go by.
  std::string along = {};
  std::string select = "*";
  /// A condition on the selected columns, and on aggregates or series functions of the input's.
  std::string having = {};
  /// Keys of the selected columns, or any others that `select` could compute.
  std::string order_by = {};
  std::optional<std::uint64_t> limit = {};
};

/// `rows` after those steps. A mistake is an Error at the Setting that is named like its clause.
Dataset query(const Dataset& rows, const Clauses& clauses);

}  // namespace quern
