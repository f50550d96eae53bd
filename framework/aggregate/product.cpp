// product. Rounding at each step would tie it to the order of the rows, so it adds up logarithms in
// fixed point. They have 11 bits more than a float, and come from a series so that no CPU's own
// logarithm shows in them.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "aggregate/aggregates.h"
#include "aggregate/exact_number.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

constexpr int log_places = 70;

// Of a value within a factor of 1.5 of 1.
long double log2_near_one(long double value) {
  const long double ratio = (value - 1) / (value + 1);
  long double sum = 0;
  for (int k = 29; k > 0; k -= 2) {
    sum = sum * ratio * ratio + 1.0L / k;
  }
  return 2 * ratio * sum * std::numbers::log2e_v<long double>;
}

long double exp2_near_zero(long double power) {
  const long double x = power * std::numbers::ln2_v<long double>;
  long double sum = 1;
  for (int k = 20; k > 0; --k) {
    sum = 1 + sum * x / k;
  }
  return sum;
}

class Product final : public FallibleAggregator {
 public:
  explicit Product(std::string written) : written_(std::move(written)) {}

  void grow(std::size_t groups) override { states_.resize(groups); }

  void update(const Batch& arguments, RowSpan groups) override {
    const auto values = arguments[0].floats();
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (!arguments[0].is_null(row)) {
        states_[groups[row]].add(of_value(values[row]));
      }
    }
  }

  Batch save() const override {
    Batch saved(states_.size());
    for (std::size_t word = 0; word < Words().size(); ++word) {
      saved.add(tabulate(Type::Int64, states_.size(), [&](std::size_t group) {
        return std::bit_cast<Words>(states_[group])[word];
      }));
    }
    return saved;
  }

  void merge(const Batch& saved, RowSpan groups) override {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      Words words{};
      for (std::size_t word = 0; word < words.size(); ++word) {
        words[word] = saved[word].ints()[row];
      }
      states_[groups[row]].add(std::bit_cast<State>(words));
    }
  }

  Column finish_or_fault(Faults& faults) const override {
    Column results = tabulate(Type::Float64, states_.size(), [&](std::size_t group) {
      const State& state = states_[group];
      const double size = magnitude_of(state);
      if (std::isinf(size) && (state.flags & has_infinity) == 0) {
        add_fault(faults, group, "float64 overflow in " + in_quotes(written_));
      }
      return (state.flags & is_negative) != 0 && size != 0 ? -size : size;
    });
    nan_to_null(results);
    return results;
  }

  std::size_t bytes() const override { return states_.size() * sizeof(State); }

 private:
  static constexpr std::int64_t is_negative = 1;
  static constexpr std::int64_t has_value = 2;
  static constexpr std::int64_t has_zero = 4;
  static constexpr std::int64_t has_infinity = 8;

  struct State {
    Int128 fraction = 0;  // of the logarithm
    std::int64_t exponent = 0;
    std::int64_t flags = 0;

    void add(const State& other) {
      fraction += other.fraction;
      exponent += other.exponent;
      flags = (flags | (other.flags & ~is_negative)) ^ (other.flags & is_negative);
    }
  };
  using Words = std::array<std::int64_t, 4>;

  static State of_value(double value) {
    const std::int64_t flags = has_value | (value < 0 ? is_negative : 0);
    if (value == 0 || std::isinf(value)) {
      return {0, 0, flags | (value == 0 ? has_zero : has_infinity)};
    }
    int exponent = 0;
    const double mantissa = std::frexp(std::abs(value), &exponent);
    const bool is_low = mantissa < 0.7;
    const long double log = log2_near_one(is_low ? 2 * mantissa : mantissa);
    return {static_cast<Int128>(std::ldexp(log, log_places)), exponent - (is_low ? 1 : 0), flags};
  }

  static double magnitude_of(const State& state) {
    const std::int64_t special = state.flags & (has_zero | has_infinity);
    if ((state.flags & has_value) == 0 || special == (has_zero | has_infinity)) {
      return std::nan("");
    }
    if (special != 0) {
      return special == has_zero ? 0 : HUGE_VAL;
    }
    const Int128 one = Int128{1} << log_places;
    const Int128 whole = (state.fraction + one / 2) >> log_places;
    const auto rest = static_cast<long double>(state.fraction - whole * one);
    const auto exponent = static_cast<int>(std::clamp<Int128>(whole + state.exponent, -2000, 2000));
    return static_cast<double>(std::ldexp(exp2_near_zero(std::ldexp(rest, -log_places)), exponent));
  }

  std::string written_;
  std::vector<State> states_;
};

}  // namespace

void add_product(Aggregates& aggregates) {
  aggregates["product"] = [](Call& call) {
    call.expect_count(1);
    convert_to_summand(call, 0);
    call.cast(0, Type::Float64);
    return Aggregate{Type::Float64, call.arguments(),
                     [written = call.written()] { return std::make_unique<Product>(written); }};
  };
}

}  // namespace quern::detail
