#pragma once

#include "expr/call.h"

namespace quern::detail {

/// Each adds one family of built-in functions.
void add_arithmetic(Functions& functions);
void add_comparisons(Functions& functions);
void add_logic(Functions& functions);
void add_calendar_functions(Functions& functions);

inline Functions built_in_functions() {
  Functions functions;
  add_arithmetic(functions);
  add_comparisons(functions);
  add_logic(functions);
  add_calendar_functions(functions);
  return functions;
}

/// The definitions that other functions are made of.
ExprPtr define_subtract(Call& call);
ExprPtr define_divide(Call& call);
ExprPtr define_comparison(Call& call, std::string_view symbol);
/// `and` if `decider` is false, `or` if it is true.
ExprPtr connect(std::vector<ExprPtr> conditions, bool decider, std::string text);

}  // namespace quern::detail
