// cast and try_cast.

#include <fmt/format.h>

#include <cmath>

#include "expr/cast.h"
#include "expr/conversion.h"
#include "expr/functions/functions.h"
#include "expr/loops.h"
#include "kernels/format_value.h"
#include "kernels/rounding.h"

namespace quern::detail {
namespace {

// With no size it is DuckDB's.
ExprPtr as_decimal(Call& call) {
  call.expect_count(2, 4);
  const std::int64_t digits = call.size() > 2 ? call.constant(2, Type::Int64).ints()[0] : 18;
  const std::int64_t places =
      call.size() > 3 ? call.constant(3, Type::Int64).ints()[0] : (call.size() > 2 ? 0 : 3);
  if (digits < 1 || digits > 38 || places < 0 || places > digits) {
    call.fail("a decimal has 1 to 38 digits, and no more places than that");
  }
  call.cast(0, Type::Float64);
  call.keep(1);
  const double bound = std::pow(10.0, static_cast<double>(digits - places));
  return call.make(Type::Float64, [=](const Batch& in, Faults& faults) {
    return tabulate(Type::Float64, in.rows(), [&, values = in[0].floats()](std::size_t row) {
      const double rounded = round_to_places(values[row], places).value_or(bound);
      if (std::abs(rounded) >= bound) {
        add_fault(
            faults, row,
            fmt::format("{} does not fit decimal({}, {})", value_text(in[0], row), digits, places));
      }
      return rounded;
    });
  });
}

ExprPtr define_cast(Call& call) {
  const auto type = stored_type_named(call.constant(1, Type::Text).text(0));
  if (!type) {
    return as_decimal(call);
  }
  const ExprPtr from = call.arguments()[0];
  call.cast(0, type->type);
  if (type->bits == 64) {
    return as_plain_text(call.arguments()[0]);
  }
  const auto narrow =
      std::make_shared<Expr>(*call.with({cast_expr(from, *type)})
                                  .make(type->type, [type](const Batch& in, Faults& faults) {
                                    return narrowed(in[0], *type, "", faults);
                                  }));
  narrow->bits = type->bits;
  return narrow;
}

// The cast of a column, which is computed with its faults left out.
ExprPtr define_try_cast(Call& call) {
  std::vector<ExprPtr> arguments = call.arguments();
  arguments[0] = column_expr({arguments[0]->field("")}, 0);
  Call plain = call.with(std::move(arguments));
  const ExprPtr cast = define_cast(plain);
  call.keep(1);
  const auto attempt =
      std::make_shared<Expr>(*call.make(cast->type, [cast](const Batch& in, Faults&) {
        Faults ignored;
        return Column(*evaluate(*cast, in, ignored));
      }));
  attempt->bits = cast->bits;
  return attempt;
}

}  // namespace

void add_casts(Functions& functions) {
  functions["cast"] = define_cast;
  functions["try_cast"] = define_try_cast;
}

}  // namespace quern::detail
