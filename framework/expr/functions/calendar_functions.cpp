// The parts of a date and of a time of day. An instant's are those on the UTC clock.

#include <ctime>

#include "columns/calendar.h"
#include "columns/rows.h"
#include "expr/functions/functions.h"
#include "expr/loops.h"
#include "kernels/civil.h"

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
Definition date_part(Part part, Expr::Shape shape = Expr::Shape::Other) {
  return [part, shape](Call& call) {
    define_date(call);
    const auto kernel = [part](const Batch& in, Faults&) {
      return map_values<Int>(Type::Int64, in[0], part);
    };
    return shaped(call.make(Type::Int64, kernel), shape);
  };
}

Definition civil_part(CivilPart part) {
  return [part](Call& call) {
    define_date(call);
    const auto kernel = [part](const Batch& in, Faults&) {
      Column out = Storage::uninitialized(Type::Int64, in.rows());
      civil_parts(part, in[0].ints(), out.ints().data());
      return out;
    };
    return shaped(call.make(Type::Int64, kernel),
                  part == CivilPart::Year ? Expr::Shape::Rising : Expr::Shape::Other);
  };
}

template <Int unit, Int count>
ExprPtr define_clock_part(Call& call) {
  call.expect_count(1);
  const bool is_date = call.convert_to_temporal(0) == Type::Date;
  return call.make(Type::Int64, [is_date](const Batch& in, Faults&) {
    return is_date ? Column(Type::Int64, in.rows())
                   : map_values<Int>(Type::Int64, in[0], [](Int nanos) {
                       return floor_mod(floor_div(nanos, unit), count);
                     });
  });
}

Int weekday(Int days) { return floor_mod(days + 3, 7) + 1; }

// An ISO week belongs to the year that its Thursday is in.
Int thursday_of_week(Int days) { return days - weekday(days) + 4; }

Int iso_week(Int days) {
  const Int thursday = thursday_of_week(days);
  return (thursday - to_days({to_civil(thursday).year, 1, 1})) / 7 + 1;
}

}  // namespace

std::int64_t current_day() {
  return floor_div(std::time(nullptr), nanos_per_day / nanos_per_second);
}

ExprPtr define_today(Call& call, std::int64_t day) {
  call.expect_count(0);
  return constant_expr(int_column({&day, 1}, Type::Date), call.written());
}

void add_calendar_functions(Functions& functions) {
  functions["date"] = define_date;
  functions["year"] = civil_part(CivilPart::Year);
  functions["quarter"] = civil_part(CivilPart::Quarter);
  functions["month"] = civil_part(CivilPart::Month);
  functions["day"] = civil_part(CivilPart::Day);
  functions["weekday"] = date_part([](Int days) { return weekday(days); });
  functions["iso_year"] = date_part([](Int days) { return to_civil(thursday_of_week(days)).year; },
                                    Expr::Shape::Rising);
  functions["iso_week"] = date_part([](Int days) { return iso_week(days); });
  functions["hour"] = define_clock_part<nanos_per_hour, 24>;
  functions["minute"] = define_clock_part<nanos_per_minute, 60>;
  functions["second"] = define_clock_part<nanos_per_second, 60>;
}

}  // namespace quern::detail
