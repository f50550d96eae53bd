#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "columns/rows.h"
#include "expr/functions/functions.h"
#include "expr/loops.h"
#include "kernels/rounding.h"

namespace quern::detail {
namespace {

using Int = std::int64_t;

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

// `function` takes the first and the last argument, and gives NaN for null.
template <class Function>
ExprPtr on_floats(Call& call, std::size_t count, Function function) {
  call.expect_count(count);
  for (std::size_t i = 0; i < count; ++i) {
    call.convert_to_number(i);
    call.convert(i, Type::Float64);
  }
  const std::string cause = overflow_in(call, Type::Float64);
  return call.make(Type::Float64, [=](const Batch& in, Faults& faults) {
    const auto a = in[0].floats();
    const auto b = in[count - 1].floats();
    Column out = tabulate(Type::Float64, in.rows(), [&](std::size_t row) {
      const double result = function(a[row], b[row]);
      if (std::isinf(result) && std::isfinite(a[row]) && std::isfinite(b[row])) {
        add_fault(faults, row, cause);
      }
      return result;
    });
    nan_to_null(out);
    return out;
  });
}

ExprPtr define_abs(Call& call) {
  call.expect_count(1);
  if (call.convert_to_number(0) == Type::Float64) {
    return call.make(Type::Float64, [](const Batch& in, Faults&) {
      return map_values<double>(Type::Float64, in[0], [](double x) { return std::abs(x); });
    });
  }
  return make_checked(call, Type::Int64, [](Int x) {
    return x == std::numeric_limits<Int>::min() ? std::nullopt : std::optional(std::abs(x));
  });
}

// Adding zero turns -0 into 0.
template <class Function>
Definition to_whole(Function function) {
  return [function](Call& call) {
    call.expect_count(1);
    if (call.convert_to_number(0) == Type::Int64) {
      return call.arguments()[0];
    }
    return call.make(Type::Float64, [function](const Batch& in, Faults&) {
      return map_values<double>(Type::Float64, in[0], [&](double x) { return function(x) + 0.0; });
    });
  };
}

template <class Number>
Kernel round_kernel(Type type, const std::string& cause) {
  return [type, cause](const Batch& in, Faults& faults) {
    const auto* values = values_of<Number>(in[0]);
    return tabulate(type, in.rows(), [&, places = in[1].ints()](std::size_t row) {
      const std::optional<Number> rounded = round_to_places(values[row], places[row]);
      return rounded ? *rounded : static_cast<Number>(add_fault(faults, row, cause));
    });
  };
}

ExprPtr define_round(Call& call) {
  call.expect_count(1, 2);
  if (call.size() == 1) {
    return to_whole([](double x) { return std::round(x); })(call);
  }
  const Type type = call.convert_to_number(0);
  call.convert(1, Type::Int64);
  const std::string cause = overflow_in(call, type);
  return call.make(type, type == Type::Int64 ? round_kernel<Int>(type, cause)
                                             : round_kernel<double>(type, cause));
}

ExprPtr define_sign(Call& call) {
  call.expect_count(1);
  call.convert_to_number(0);
  call.convert(0, Type::Float64);
  return call.make(Type::Int64, [](const Batch& in, Faults&) {
    return map_values<double>(Type::Int64, in[0], [](double x) { return Int{x > 0} - Int{x < 0}; });
  });
}

double common_logarithm(double x, double /*unused*/) { return x > 0 ? std::log10(x) : no_value; }

ExprPtr define_log(Call& call) {
  call.expect_count(1, 2);
  return call.size() == 1
             ? on_floats(call, 1, common_logarithm)
             : on_floats(call, 2, [](double base, double x) {
                 return base == 1 ? no_value : common_logarithm(x, 0) / common_logarithm(base, 0);
               });
}

template <class Get>
Column extremes(const Batch& in, bool greatest, Get get) {
  Column out(in[0].type(), in.rows());
  for (std::size_t row = 0; row < in.rows(); ++row) {
    const Column* best = &in[0];
    for (const ColumnPtr& next : std::span(in.columns()).subspan(1)) {
      const auto held = get(*best, row);
      const auto offered = get(*next, row);
      if (!next->is_null(row) &&
          (best->is_null(row) || (greatest ? held < offered : offered < held))) {
        best = next.get();
      }
    }
    Storage::copy_row(out, row, *best, row);
  }
  return out;
}

ExprPtr define_extreme(Call& call) {
  call.expect_count(1, Call::any_number);
  const Type type = call.unify();
  const auto kernel = [type, greatest = call.name() == "greatest"](const Batch& in, Faults&) {
    if (type == Type::Text) {
      return extremes(in, greatest, [](const Column& c, std::size_t row) { return c.text(row); });
    }
    if (type == Type::Float64) {
      return extremes(in, greatest,
                      [](const Column& c, std::size_t row) { return values_of<double>(c)[row]; });
    }
    return extremes(in, greatest,
                    [](const Column& c, std::size_t row) { return values_of<Int>(c)[row]; });
  };
  return call.make(type, kernel, depends_on_all);
}

}  // namespace

void add_number_functions(Functions& functions) {
  functions["abs"] = define_abs;
  functions["round"] = define_round;
  functions["floor"] = to_whole([](double x) { return std::floor(x); });
  functions["trunc"] = to_whole([](double x) { return std::trunc(x); });
  functions["sign"] = define_sign;
  functions["pi"] = [](Call& call) {
    call.expect_count(0);
    return constant_expr(tabulate(Type::Float64, 1, [](std::size_t) { return std::numbers::pi; }),
                         call.written());
  };
  functions["ceil"] = functions["ceiling"] = to_whole([](double x) { return std::ceil(x); });
  functions["sqrt"] = [](Call& call) {
    return on_floats(call, 1, [](double x, double) { return std::sqrt(x); });
  };
  functions["exp"] = [](Call& call) {
    return on_floats(call, 1, [](double x, double) { return std::exp(x); });
  };
  functions["ln"] = [](Call& call) {
    return on_floats(call, 1, [](double x, double) { return x > 0 ? std::log(x) : no_value; });
  };
  functions["log"] = define_log;
  functions["log10"] = [](Call& call) { return on_floats(call, 1, common_logarithm); };
  functions["log2"] = [](Call& call) {
    return on_floats(call, 1, [](double x, double) { return x > 0 ? std::log2(x) : no_value; });
  };
  functions["pow"] = functions["power"] = [](Call& call) {
    return on_floats(
        call, 2, [](double x, double y) { return x == 0 && y < 0 ? no_value : std::pow(x, y); });
  };
  functions["least"] = define_extreme;
  functions["greatest"] = define_extreme;
}

}  // namespace quern::detail
