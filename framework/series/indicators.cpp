// rsi and atr, as Wilder defined them and TA-Lib computes them. They pass over a row with a null.

#include <algorithm>
#include <cmath>

#include "expr/loops.h"
#include "series/function.h"

namespace quern::detail {
namespace {

template <class Function>
ExprPtr of_two(const Call& call, const ExprPtr& a, const ExprPtr& b, Function function) {
  return call.with({a, b}).make(Type::Float64, [function](const Batch& in, Faults&) {
    Column results = map_values<double>(Type::Float64, in[0], in[1], function);
    nan_to_null(results);
    return results;
  });
}

// Makes floats of the prices, which come before the last argument.
void check_indicator(Call& call, std::size_t prices) {
  call.expect_count(prices + 1);
  for (std::size_t i = 0; i < prices; ++i) {
    call.convert_to_number(i);
    call.cast(i, Type::Float64);
  }
  if (call.constant(prices, Type::Int64).ints()[0] < 1) {
    call.fail_at(prices, "the number of values must be at least 1");
  }
}

ExprPtr value_before(const Call& call, SeriesScope& scope, const ExprPtr& value) {
  return along(call, scope, "lag", {along(call, scope, "fill_forward", {value})});
}

ExprPtr define_rsi(Call& call, SeriesScope& scope) {
  check_indicator(call, 1);
  const ExprPtr now = call.arguments()[0];
  const ExprPtr before = value_before(call, scope, now);
  const auto mean_rise = [&](const ExprPtr& from, const ExprPtr& to) {
    const auto rise = [](double a, double b) { return std::max(b - a, 0.0); };
    return along(call, scope, "wilder", {of_two(call, from, to, rise), call.arguments()[1]});
  };
  const ExprPtr gain = mean_rise(before, now);
  const ExprPtr loss = mean_rise(now, before);
  return of_two(call, gain, loss, [](double up, double down) {
    return up + down == 0 ? 0 : 100 * (up / (up + down));
  });
}

ExprPtr define_atr(Call& call, SeriesScope& scope) {
  check_indicator(call, 3);
  const std::vector<ExprPtr>& given = call.arguments();
  const auto true_range = [](const Batch& in, Faults&) {
    Column ranges = tabulate(
        Type::Float64, in.rows(),
        [high = in[0].floats(), low = in[1].floats(), before = in[2].floats()](std::size_t row) {
          return std::max({high[row] - low[row], std::abs(high[row] - before[row]),
                           std::abs(low[row] - before[row])});
        });
    nan_to_null(ranges);
    return ranges;
  };
  const Call range = call.with({given[0], given[1], value_before(call, scope, given[2])});
  return along(call, scope, "wilder", {range.make(Type::Float64, true_range), given[3]});
}

}  // namespace

void add_indicators(SeriesFunctions& functions) {
  functions["rsi"] = define_rsi;
  functions["atr"] = define_atr;
}

}  // namespace quern::detail
