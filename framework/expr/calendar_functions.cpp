// The parts of a date. An instant's are those on the UTC clock.

#include <fmt/core.h>

#include "columns/calendar.h"
#include "expr/functions.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

using Int = std::int64_t;

ExprPtr define_date(Call& call) {
  call.expect_count(1);
  if (call.type(0) == Type::Text && !call.arguments()[0]->constant) {
    call.cast(0, Type::Timestamp);  // which reads dates too
  }
  if (call.type(0) != Type::Timestamp && call.type(0) != Type::Instant) {
    call.convert(0, Type::Date);
  }
  call.cast(0, Type::Date);
  return call.arguments()[0];
}

template <class Part>
Definition date_part(Part part) {
  return [part](Call& call) {
    define_date(call);
    return call.make(Type::Int64, [part](const Batch& in, Faults&) {
      return map_values<Int>(Type::Int64, in[0], part);
    });
  };
}

}  // namespace

void add_calendar_functions(Functions& functions) {
  functions["date"] = define_date;
  functions["year"] = date_part([](Int days) { return to_civil(days).year; });
  functions["quarter"] = date_part([](Int days) { return (to_civil(days).month + 2) / 3; });
  functions["month"] = date_part([](Int days) { return to_civil(days).month; });
  functions["day"] = date_part([](Int days) { return to_civil(days).day; });
}

}  // namespace quern::detail
