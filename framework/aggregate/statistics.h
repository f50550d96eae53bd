#pragma once

// The formulas that aggregates and moving windows share. Each says which Moments it needs, and `of`
// takes them or OutlierSums. NaN stands for null.

#include <cmath>
#include <limits>

#include "aggregate/moments.h"

namespace quern::detail {

constexpr double no_result = std::numeric_limits<double>::quiet_NaN();

inline double to_double(Scaled value) {
  if (value.exponent < -1022 || value.exponent > 1023) [[unlikely]] {
    return std::ldexp(value.fraction, value.exponent);
  }
  return value.fraction * std::bit_cast<double>(std::int64_t{value.exponent + 1023} << 52);
}

inline Scaled square_root(Scaled value) {
  return {std::sqrt(value.fraction * (1 + (value.exponent & 1))), value.exponent >> 1};
}

inline double ratio(Scaled top, Scaled bottom) {
  if (bottom.fraction == 0) {
    return no_result;
  }
  // Adding 0 turns -0 into 0.
  return to_double({top.fraction / bottom.fraction, top.exponent - bottom.exponent}) + 0.0;
}

template <class Sums>
Scaled covariance_of(const Sums& sums) {
  if (sums.count() < 2 || sums.infinite_part() != 0) {
    return {no_result, 0};
  }
  const auto count = static_cast<double>(sums.count());
  const Scaled spread = sums.spread(0);
  return {spread.fraction / (count * (count - 1)), spread.exponent};
}

template <std::size_t Columns, std::size_t Products>
struct Statistic {
  static constexpr std::size_t columns = Columns;
  static constexpr std::size_t products = Products;
  using State = Moments<Columns, Products>;

  static typename State::Row row_of(const Column* const* arguments, std::size_t row) {
    typename State::Row terms;
    for (std::size_t i = 0; i < Columns; ++i) {
      terms[i] = Term::at(*arguments[i], row);
    }
    return terms;
  }
};

struct Sum : Statistic<1, 0> {
  static double of(const auto& sums) {
    return sums.infinite_part() != 0 ? sums.infinite_part() : to_double(sums.sum(0));
  }
};

struct Mean : Statistic<1, 0> {
  static double of(const auto& sums) {
    const auto count = static_cast<double>(sums.count());
    const double sum = Sum::of(sums);
    return std::isinf(sum) && sums.infinite_part() == 0 ? ratio(sums.sum(0), {count, 0})
                                                        : sum / count;
  }
};

/// Of one column, the variance.
template <std::size_t Columns>
struct Covariance : Statistic<Columns, 1> {
  static double of(const auto& sums) { return to_double(covariance_of(sums)); }
};

struct Deviation : Statistic<1, 1> {
  static double of(const auto& sums) { return to_double(square_root(covariance_of(sums))); }
};

struct Pearson : Statistic<2, 3> {
  static double of(const auto& sums) {
    if (sums.infinite_part() != 0) {
      return no_result;
    }
    const Scaled a = sums.spread(1);
    const Scaled b = sums.spread(2);
    const Scaled scale = square_root({a.fraction * b.fraction, a.exponent + b.exponent});
    return std::clamp(ratio(sums.spread(0), scale), -1.0, 1.0);
  }
};

/// The slope of the first column against the second.
struct Beta : Statistic<2, 2> {
  static double of(const auto& sums) {
    return sums.infinite_part() != 0 ? no_result : ratio(sums.spread(0), sums.spread(1));
  }
};

/// Divided by n. If `IsRoot`, the deviation.
template <std::size_t Columns, bool IsRoot = false>
struct PopulationCovariance : Statistic<Columns, 1> {
  static double of(const auto& sums) {
    if (sums.count() == 0 || sums.infinite_part() != 0) {
      return no_result;
    }
    const auto count = static_cast<double>(sums.count());
    const Scaled spread = sums.spread(0);
    const Scaled covariance{spread.fraction / (count * count), spread.exponent};
    return to_double(IsRoot ? square_root(covariance) : covariance);
  }
};

struct Intercept : Statistic<2, 2> {
  static double of(const auto& sums) {
    return std::fma(-Beta::of(sums), to_double(sums.sum(1)), to_double(sums.sum(0))) /
           static_cast<double>(sums.count());
  }
};

/// A line fits a constant first column perfectly.
struct Determination : Statistic<2, 3> {
  static double of(const auto& sums) {
    if (sums.infinite_part() != 0 || sums.spread(1).fraction == 0) {
      return no_result;
    }
    const Scaled both = sums.spread(0);
    const Scaled a = sums.spread(1);
    const Scaled b = sums.spread(2);
    return b.fraction == 0 ? 1
                           : std::min(ratio({both.fraction * both.fraction, 2 * both.exponent},
                                            {a.fraction * b.fraction, a.exponent + b.exponent}),
                                      1.0);
  }
};

struct WeightedMean : Statistic<2, 1> {
  static double of(const auto& sums) {
    const double infinite = sums.infinite_part();
    return ratio(infinite != 0 ? Scaled{infinite, 0} : sums.product(0), sums.sum(1));
  }
};

/// The statistic of the rows of both.
template <class Formula>
[[gnu::noinline]] double with_outliers(const typename Formula::State& state,
                                       const Outliers& outliers) {
  thread_local Outliers all;  // Kept for its memory.
  all = outliers;
  state.add_to(all);
  return Formula::of(OutlierSums(all, Formula::columns));
}

}  // namespace quern::detail
