#pragma once

#include <functional>
#include <string>
#include <vector>

#include "expr/call.h"

namespace quern::detail {

/// A Source offers what only it knows as hidden columns, named like calls: "file_name()", or
/// "utc_offset(time)" for one of its columns. The one that `call` means, if any.
std::optional<std::size_t> offered_column(const Syntax& call, const Schema& schema);

/// Gives names their meaning: columns of one schema, and functions.
struct Binder {
  const Schema& schema;
  const Functions& functions;
  /// Sees each part of an expression first, and may bind it instead. This is how aggregates and
  /// series functions become columns of an earlier step.
  std::function<ExprPtr(const Syntax&)> intercept = {};
  /// The functions to suggest for one that does not exist.
  std::vector<std::string> known_functions = {};

  ExprPtr bind(const Syntax& syntax) const;
  ExprPtr bind_condition(const Syntax& syntax) const;
  Call bind_arguments(const Syntax& call) const;

  /// The name of a selected column: its alias, the column's own name, or else what was written.
  std::string name_of(const Item& item) const;

  /// `items` with the visible columns in place of each `*`.
  std::vector<Item> expand_stars(const std::vector<Item>& items) const;
};

}  // namespace quern::detail
