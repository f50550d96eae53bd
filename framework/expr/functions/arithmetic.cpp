#include <cmath>
#include <functional>

#include "columns/calendar.h"
#include "columns/rows.h"
#include "expr/functions/functions.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

using Int = std::int64_t;

bool add_overflows(Int a, Int b, Int* out) { return __builtin_add_overflow(a, b, out); }
bool subtract_overflows(Int a, Int b, Int* out) { return __builtin_sub_overflow(a, b, out); }
bool multiply_overflows(Int a, Int b, Int* out) { return __builtin_mul_overflow(a, b, out); }

bool is_no_date(Int days) { return days < first_day || days > last_day; }
bool later_overflows(Int a, Int b, Int* out) {
  return add_overflows(a, b, out) || is_no_date(*out);
}
bool earlier_overflows(Int a, Int b, Int* out) {
  return subtract_overflows(a, b, out) || is_no_date(*out);
}
bool combine_overflows(Int days, Int nanos, Int* out) {
  const auto timestamp = to_timestamp(days, nanos);
  *out = timestamp.value_or(0);
  return !timestamp;
}

template <bool (*overflows)(Int, Int, Int*)>
ExprPtr checked(const Call& call, Type type) {
  const std::string cause = overflow_in(call, type);
  return call.make(type, [type, cause](const Batch& in, Faults& faults) {
    return tabulate(type, in.rows(), [&, a = in[0].ints(), b = in[1].ints()](std::size_t row) {
      Int result = 0;
      return overflows(a[row], b[row], &result) ? add_fault(faults, row, cause) : result;
    });
  });
}

template <class Function>
ExprPtr on_floats(const Call& call, Function function) {
  return call.make(Type::Float64, [function](const Batch& in, Faults&) {
    Column out = map_values<double>(Type::Float64, in[0], in[1], function);
    nan_to_null(out);
    return out;
  });
}

bool are_integers(Call& call) {
  call.convert_to_number(0);
  call.convert_to_number(1);
  return call.unify() == Type::Int64;
}

// The type that the other argument takes beside a date or a time of day.
Type partner_type(const Call& call, std::size_t temporal) {
  if (call.type(temporal) == Type::Time) {
    return Type::Date;
  }
  const Type other = call.type(1 - temporal);
  return other == Type::Time || other == Type::Text ? Type::Time : Type::Int64;
}

ExprPtr define_add(Call& call) {
  if (!is_temporal(call.type(0)) && !is_temporal(call.type(1))) {
    return are_integers(call) ? checked<add_overflows>(call, Type::Int64)
                              : on_floats(call, std::plus());
  }
  const std::size_t temporal = is_temporal(call.type(0)) ? 0 : 1;
  if (call.type(temporal) > Type::Time) {
    call.fail("only days or a time of day can be added, and only to a date",
              "add an interval, as in t + interval 5 minute");
  }
  call.convert(1 - temporal, partner_type(call, temporal));
  if (call.type(0) == Type::Int64 || call.type(1) == Type::Int64) {
    return checked<later_overflows>(call, Type::Date);
  }
  if (call.type(0) == Type::Time) {
    call.swap_arguments();
  }
  return checked<combine_overflows>(call, Type::Timestamp);
}

ExprPtr define_multiply(Call& call) {
  return are_integers(call) ? checked<multiply_overflows>(call, Type::Int64)
                            : on_floats(call, std::multiplies());
}

void null_where_zero(Column& out, const Column& divisors) {
  const auto values = divisors.ints();
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (values[row] == 0) {
      out.set_null(row);
    }
  }
}

// Towards zero. Of floats it is the plain quotient, as in DuckDB.
ExprPtr define_whole_quotient(Call& call) {
  if (!are_integers(call)) {
    return define_divide(call);
  }
  const std::string cause = overflow_in(call, Type::Int64);
  return call.make(Type::Int64, [cause](const Batch& in, Faults& faults) {
    Column out =
        tabulate(Type::Int64, in.rows(), [&, a = in[0].ints(), b = in[1].ints()](std::size_t row) {
          const bool overflows = b[row] == -1 && a[row] == std::numeric_limits<Int>::min();
          return overflows ? add_fault(faults, row, cause) : b[row] == 0 ? 0 : a[row] / b[row];
        });
    null_where_zero(out, in[1]);
    return out;
  });
}

ExprPtr define_remainder(Call& call) {
  call.expect_count(2);
  if (!are_integers(call)) {
    return on_floats(call, [](double a, double b) { return std::fmod(a, b); });
  }
  return call.make(Type::Int64, [](const Batch& in, Faults&) {
    Column out = map_values<Int>(Type::Int64, in[0], in[1],
                                 [](Int a, Int b) { return b == 0 || b == -1 ? 0 : a % b; });
    null_where_zero(out, in[1]);
    return out;
  });
}

ExprPtr define_negate(Call& call) {
  call.expect_count(1);
  if (call.convert_to_number(0) == Type::Float64) {
    return call.make(Type::Float64, [](const Batch& in, Faults&) {
      return map_values<double>(Type::Float64, in[0], std::negate());
    });
  }
  Call from_zero = call.with({constant_expr(Column(Type::Int64, 1), "0"), call.arguments()[0]});
  return define_subtract(from_zero);
}

}  // namespace

ExprPtr define_subtract(Call& call) {
  if (!is_temporal(call.type(0)) && !is_temporal(call.type(1))) {
    return are_integers(call) ? checked<subtract_overflows>(call, Type::Int64)
                              : on_floats(call, std::minus());
  }
  if (call.type(0) == Type::Date && call.type(1) == Type::Int64) {
    return checked<earlier_overflows>(call, Type::Date);
  }
  if (call.unify() == Type::Date) {
    return checked<subtract_overflows>(call, Type::Int64);
  }
  return call.make(Type::Float64, [](const Batch& in, Faults&) {
    return map_values<Int>(Type::Float64, in[0], in[1], [](Int a, Int b) {
      return static_cast<double>(static_cast<long double>(a) - static_cast<long double>(b)) /
             nanos_per_second;
    });
  });
}

ExprPtr define_divide(Call& call) {
  are_integers(call);
  call.convert(0, Type::Float64);
  call.convert(1, Type::Float64);
  return on_floats(call, [](double a, double b) { return a / (b == 0 ? std::nan("") : b); });
}

void add_arithmetic(Functions& functions) {
  functions["+"] = define_add;
  functions["-"] = define_subtract;
  functions["*"] = define_multiply;
  functions["/"] = define_divide;
  functions["//"] = define_whole_quotient;
  functions["%"] = functions["mod"] = define_remainder;
  functions["unary -"] = define_negate;
}

}  // namespace quern::detail
