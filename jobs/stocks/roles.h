#pragma once

#include <optional>
#include <string>

#include "quern/dataset.h"
#include "quern/stocks/prices.h"

namespace quern::stocks::detail {

/// What plays a role.
struct Choice {
  std::string expression;  ///< over the input's columns
  Type type = Type::Null;
  std::optional<std::string> column = {};  ///< its name, if the expression is only a column
  std::string label = {};                  ///< what to tell the user, if not the expression
};

/// Throws a usage Error if what was given for `role` is neither a name nor an expression.
void check_role(Role role, const std::string& text);

/// What was given for `role`, else the column that fits it. Throws if there is none.
Choice choose(Role role, const Dataset& input, const Roles& given);

/// Whether `role` is given or a column fits it. A file's name does not count as a symbol.
bool has_role(Role role, const Schema& schema, const Roles& given);

/// The column that is found for the time, unless a time of day is added to it.
std::optional<Field> lone_time_column(const Schema& schema);

/// Throws if `time` holds only times of day.
void expect_date(const Choice& time);

/// Tells `options` which columns of `input` are the symbol and the time, if they look like
/// something else: 7203 is a symbol, and 20240506 a date. Returns whether the input must be read
/// again.
bool refine_reading(const Dataset& input, const Roles& given, ReadOptions& options);

/// The choice as an expression of the type that jobs expect. Throws if it cannot be one.
std::string typed_expression(Role role, const Choice& choice);

}  // namespace quern::stocks::detail
