#include "support/samples.h"

#include <fmt/format.h>
#include <mpfr.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "expr/binder.h"
#include "expr/functions/functions.h"

namespace quern::test {
namespace {

using Ints = std::numeric_limits<std::int64_t>;
using Floats = std::numeric_limits<double>;

/// Has enough bits for a product of two doubles of any size. Past that, it rounds far beyond sight.
class Big {
 public:
  explicit Big(double value = 0) {
    mpfr_init2(&value_, 4400);
    mpfr_set_d(&value_, value, MPFR_RNDN);
  }
  Big(const Column& column, std::size_t row) : Big() {
    if (column.type() == Type::Float64) {
      mpfr_set_d(&value_, column.floats()[row], MPFR_RNDN);
    } else {
      mpfr_set_si(&value_, column.ints()[row], MPFR_RNDN);
    }
  }
  Big(Big&& other) noexcept : Big() { mpfr_swap(&value_, &other.value_); }
  ~Big() { mpfr_clear(&value_); }

  void operator+=(const Big& other) { mpfr_add(&value_, &value_, &other.value_, MPFR_RNDN); }
  Big operator-(const Big& other) const { return apply(mpfr_sub, other); }
  Big operator*(const Big& other) const { return apply(mpfr_mul, other); }
  Big operator/(const Big& other) const {
    return mpfr_zero_p(&other.value_) != 0 ? Big(Floats::quiet_NaN()) : apply(mpfr_div, other);
  }
  Big root() const {
    Big result;
    mpfr_sqrt(&result.value_, &value_, MPFR_RNDN);
    return result;
  }
  double rounded() const { return mpfr_get_d(&value_, MPFR_RNDN); }

 private:
  Big apply(decltype(&mpfr_add) operation, const Big& other) const {
    Big result;
    operation(&result.value_, &value_, &other.value_, MPFR_RNDN);
    return result;
  }

  __mpfr_struct value_{};
};

double hard_float(Random& random, std::size_t kind, int exponent) {
  const double sign = random.one_in(2) ? 1 : -1;
  const auto digits = static_cast<double>(random.bits() >> 11);
  switch (kind) {
    case 0: return 1e9 + static_cast<double>(random.below(4));
    case 1: return sign * std::ldexp(digits, exponent - static_cast<int>(random.below(30)));
    case 2: return sign * std::ldexp(digits, static_cast<int>(random.between(-1130, 971)));
    case 3: return sign * random.pick(std::array{0.0, 0.0, 0.1, 1e300, Floats::max()});
    case 4: return sign * random.pick(std::array{0.0, 1.0, Floats::denorm_min(), HUGE_VAL});
    default: return static_cast<double>(random.between(1, 100'000)) / 100;
  }
}

}  // namespace

Column hard_values(Random& random, Type type, std::size_t rows) {
  const bool has_nulls = random.one_in(2);
  const int exponent = random.pick(std::array{-1070, -560, -50, 480, 971});
  std::size_t kind = random.below(7);
  const std::size_t stretch = random.pick(std::array{3U, 25U, 1000U, 1000U});
  Column column(type);
  while (column.size() < rows) {
    kind = random.one_in(stretch) ? random.below(7) : kind;
    if (has_nulls && random.one_in(8)) {
      column.append_null();
    } else if (type == Type::Float64) {
      column.append_float(hard_float(random, kind, exponent));
    } else if (type == Type::Text) {
      column.append_text(std::string(random.below(3) * 10, 'a') + random.text(kind % 3, "ab\xC3"));
    } else {
      const std::int64_t step = random.between(0, 5);
      column.append_int(kind > 2 ? step - 2
                                 : random.pick(std::array{Ints::min() + step, Ints::max() - step}));
    }
  }
  return column;
}

detail::Call bind_call(const detail::Syntax& syntax, Type x, Type y) {
  static const detail::Functions functions = detail::built_in_functions();
  const Schema schema{{"x", x}, {"y", y}};
  const detail::Binder binder{schema, functions};
  return call_of(syntax, [&](const detail::Syntax& part) { return binder.bind(part); });
}

std::vector<std::uint32_t> complete_rows(const Batch& batch, std::span<const std::uint32_t> rows) {
  std::vector<std::uint32_t> complete(rows.begin(), rows.end());
  for (const ColumnPtr& column : batch.columns()) {
    std::erase_if(complete, [&](std::uint32_t row) { return column->is_null(row); });
  }
  return complete;
}

std::string shown(const Column& column, std::size_t row) {
  if (column.is_null(row)) {
    return "null";
  }
  if (column.type() == Type::Text) {
    return std::string(column.text(row));
  }
  return column.type() == Type::Float64 ? fmt::to_string(column.floats()[row])
                                        : fmt::to_string(column.ints()[row]);
}

std::string extreme(const Column& column, std::span<const std::uint32_t> rows, bool greatest) {
  const auto less = [&](std::uint32_t a, std::uint32_t b) {
    if (column.type() != Type::Float64) {
      return column.type() == Type::Text ? column.text(a) < column.text(b)
                                         : column.ints()[a] < column.ints()[b];
    }
    const auto values = column.floats();
    return std::pair(values[a], !std::signbit(values[a])) <
           std::pair(values[b], !std::signbit(values[b]));
  };
  if (rows.empty()) {
    return "null";
  }
  return shown(column, greatest ? std::ranges::max(rows, less) : std::ranges::min(rows, less));
}

double exact_statistic(std::string_view name, const Batch& batch,
                       std::span<const std::uint32_t> rows) {
  const Column& x = batch[0];
  const Column& y = *batch.columns().back();
  const Big n(static_cast<double>(rows.size()));
  const auto sum = [rows](auto term) {
    Big total(rows.empty() ? Floats::quiet_NaN() : 0);
    for (const std::uint32_t row : rows) {
      total += term(row);
    }
    return total;
  };
  const auto total = [&](const Column& a) { return sum([&](auto row) { return Big(a, row); }); };
  // From the deviations from the means, each times n to keep them exact.
  const auto cov = [&](const Column& a, const Column& b) {
    const Big all_a = total(a);
    const Big all_b = total(b);
    return sum([&](auto row) { return (Big(a, row) * n - all_a) * (Big(b, row) * n - all_b); }) /
           (n * n * (n - Big(1)));
  };
  if (name == "sum" || name == "mean") {
    return (name == "sum" ? total(x) : total(x) / n).rounded();
  }
  if (name == "weighted_mean") {
    return (sum([&](auto row) { return Big(x, row) * Big(y, row); }) / total(y)).rounded();
  }
  if (name == "corr" || name == "beta") {
    return (cov(x, y) / (name == "beta" ? cov(y, y) : (cov(x, x) * cov(y, y)).root())).rounded();
  }
  return (name == "std" ? cov(x, x).root() : cov(x, y)).rounded();
}

bool is_near(const Column& column, std::size_t row, double expected, int ulps) {
  if (column.is_null(row) || std::isnan(expected)) {
    return column.is_null(row) && std::isnan(expected);
  }
  double value = column.floats()[row];
  for (int i = 0; i < ulps; ++i) {
    value = std::nextafter(value, expected);
  }
  return value == expected;
}

}  // namespace quern::test
