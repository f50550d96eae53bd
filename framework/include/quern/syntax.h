#pragma once

// For code that writes expressions.

#include <string>
#include <string_view>

namespace quern {

/// `name` as it must be written in an expression to mean a column.
std::string quote_name(std::string_view name);

/// `text` as a literal in an expression.
std::string quote_text(std::string_view text);

/// The kinds of text that steps take.
enum class Clause {
  Expression,  ///< as for `where`
  Columns,     ///< as for `select`, and the keys of `group_by`, `over` and `join`
  Order,       ///< as for `order_by`
};

/// Throws a usage Error that points at the mistake, unless `text` is well formed.
void check_syntax(std::string_view text, Clause clause = Clause::Expression);

}  // namespace quern
