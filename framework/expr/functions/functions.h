#pragma once

#include "expr/call.h"
#include "kernels/time/time_pattern.h"

namespace quern::detail {

/// Each adds one family of built-in functions.
void add_arithmetic(Functions& functions);
void add_comparisons(Functions& functions);
void add_logic(Functions& functions);
void add_calendar_functions(Functions& functions);
void add_number_functions(Functions& functions);
void add_text_functions(Functions& functions);
void add_case_functions(Functions& functions);
void add_match_functions(Functions& functions);
void add_time_functions(Functions& functions);
void add_zone_functions(Functions& functions);
void add_bucket(Functions& functions);
void add_casts(Functions& functions);
void add_search_functions(Functions& functions);
void add_interval_functions(Functions& functions);
void add_date_parts(Functions& functions);
void add_strftime(Functions& functions);

inline Functions built_in_functions() {
  Functions functions;
  add_arithmetic(functions);
  add_comparisons(functions);
  add_logic(functions);
  add_calendar_functions(functions);
  add_number_functions(functions);
  add_text_functions(functions);
  add_case_functions(functions);
  add_match_functions(functions);
  add_time_functions(functions);
  add_zone_functions(functions);
  add_bucket(functions);
  add_casts(functions);
  add_search_functions(functions);
  add_interval_functions(functions);
  add_date_parts(functions);
  add_strftime(functions);
  return functions;
}

/// The UTC date by this machine's clock.
std::int64_t current_day();
/// `today()`, which the engine adds: its ranks must agree on the day.
ExprPtr define_today(Call& call, std::int64_t day);

/// The definitions that other functions are made of.
ExprPtr define_subtract(Call& call);
ExprPtr define_divide(Call& call);
ExprPtr define_comparison(Call& call, std::string_view symbol);
ExprPtr define_recase(Call& call);
/// Of an argument that is text or a number, and one that is the pattern.
ExprPtr parsed_by(Call& call, const TimePattern& pattern);

/// `and` if `decider` is false, `or` if it is true.
ExprPtr connect(std::vector<ExprPtr> conditions, bool decider, std::string text);

}  // namespace quern::detail
