#pragma once

// Lists for the lines of Operator::explain.

#include <string>
#include <vector>

#include "columns/order.h"
#include "expr/expr.h"
#include "quern/error.h"

namespace quern::detail {

inline void add_to_list(std::string& list, std::string_view entry,
                        std::string_view separator = ", ") {
  list += (list.empty() ? "" : std::string(separator)) + printable(entry);
}

inline std::string list_exprs(const std::vector<ExprPtr>& exprs,
                              std::string_view separator = ", ") {
  std::string list;
  for (const ExprPtr& expr : exprs) {
    add_to_list(list, expr->text, separator);
  }
  return list;
}

/// The line for the filters of a scan, if it has any.
inline std::string kept_as_read(const std::vector<ExprPtr>& conditions) {
  return conditions.empty()
             ? ""
             : "keep, as they are read, rows where " + list_exprs(conditions, " and ") + "\n";
}

/// For lines that belong to the one before.
inline std::string indented(std::string_view lines) {
  std::string text;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    text += std::string(i == 0 || lines[i - 1] == '\n' ? 2 : 0, ' ') + lines[i];
  }
  return text;
}

inline std::string list_keys(const Schema& schema, const SortKeys& keys) {
  std::string list;
  for (const SortKey& key : keys) {
    add_to_list(list, schema[key.column].name + (key.descending ? " desc" : ""));
  }
  return list;
}

}  // namespace quern::detail
