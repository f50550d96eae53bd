#pragma once

#include <functional>
#include <string>
#include <vector>

#include "expr/call.h"

namespace quern::detail {

/// A Source offers what only it knows as hidden columns, named like calls: "file_name()", or
/// "utc_offset(time)" for one of its columns. The one that `call` means, if any.
std::optional<std::size_t> offered_column(const Syntax& call, const Schema& schema);

/// `error`, which says that there is no such column, at the name.
Error at_name(const Syntax& name, const Error& error);

/// `value`, which `syntax` gave, as a boolean.
ExprPtr as_condition(const Syntax& syntax, ExprPtr value);

/// The call with its arguments as `bind` gives them, and as their type orders them if it does.
Call call_of(const Syntax& call, const std::function<ExprPtr(const Syntax&)>& bind);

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
  ExprPtr bind_condition(const Syntax& syntax) const { return as_condition(syntax, bind(syntax)); }
};

}  // namespace quern::detail
