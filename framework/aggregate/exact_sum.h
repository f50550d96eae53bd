#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <span>

#include "aggregate/exact_number.h"

namespace quern::detail {

/// A sum of doubles that is rounded once, at the end, so that their order cannot matter.
///
/// It is two doubles, each taking the rounding error of the one before. The error of the second is
/// zero unless the values span over 100 bits; then it goes to an ExactNumber, made on demand.
class ExactSum {
 public:
  void add(double value) {
    if (!add_to_pair(high_, low_, value)) [[unlikely]] {
      add_wide(value, 1);
    }
  }

  /// Returns false, and changes nothing, if the two doubles cannot hold the sum exactly.
  static bool add_to_pair(double& high, double& low, double value) {
    const Rounded first = two_sum(high, value);
    const Rounded second = two_sum(low, first.error);
    if (second.error != 0) [[unlikely]] {  // It is NaN after an overflow.
      return false;
    }
    high = first.sum;
    low = second.sum;
    return true;
  }

  /// The same for many values, a vector at a time.
  void add(std::span<const double> values);

  /// Takes back a value that was added, even an infinite one.
  void remove(double value);

  /// NaN if both infinities were added.
  double total() const { return wide_ ? wide_total(1) : high_ + low_; }

  /// The total over `count`, which is finite even where the total is not.
  double mean(std::int64_t count) const {
    const auto divisor = static_cast<double>(count);
    const double mean = total() / divisor;
    return std::isinf(mean) ? wide_total(divisor) : mean;
  }

  /// The state is `high`, `low` and `wide`, which is usually empty.
  double high() const { return high_; }
  double low() const { return low_; }
  Bytes wide() const;
  void merge(double high, double low, std::string_view wide);

 private:
  struct Rounded {
    double sum;
    double error;
  };
  struct Wide {
    ExactNumber finite;
    std::int64_t plus_infinities = 0;
    std::int64_t minus_infinities = 0;
  };

  static Rounded two_sum(double a, double b) {
    const double sum = a + b;
    const double b_part = sum - a;
    return {sum, (a - (sum - b_part)) + (b - b_part)};
  }

  void add_wide(double value, int times);
  Wide& make_wide();
  double wide_total(double divisor) const;

  double high_ = 0;
  double low_ = 0;
  std::unique_ptr<Wide> wide_;
};

}  // namespace quern::detail
