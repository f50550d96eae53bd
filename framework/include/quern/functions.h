#pragma once

// Your own functions, for use in expressions. All ranks define the same ones. A name is one word,
// in any case, and hides a built-in function of that name, so a later release cannot take it. It
// can be defined only once.

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "quern/aggregator.h"
#include "quern/context.h"

namespace quern {

/// A function of one row, computed for a batch at a time.
struct ColumnFunction {
  /// Arguments are converted to these types where nothing is lost.
  std::vector<Type> arguments;
  Type result = Type::Null;
  /// Returns a value for each row of the arguments. Pure; runs on many threads. It may be shown
  /// rows that a condition then discards.
  std::function<Column(const Batch& arguments)> compute;
  /// If not, `compute` never sees a row with a null argument, and that row's result is null.
  bool handles_nulls = false;
};

/// Lets the expressions of later steps call `function` by `name`.
void define_function(Context& context, std::string_view name, ColumnFunction function);

/// A function of many rows. Its arguments are converted as a ColumnFunction's are.
struct AggregateFunction {
  std::vector<Type> arguments;
  Type result = Type::Null;
  /// Makes an Aggregator with no groups. Runs on many threads.
  std::function<std::unique_ptr<Aggregator>()> make;
  /// If not, `update` never sees a row with a null argument.
  bool handles_nulls = false;
};

/// Lets the expressions of later steps call `function` by `name`.
void define_aggregate(Context& context, std::string_view name, AggregateFunction function);

}  // namespace quern
