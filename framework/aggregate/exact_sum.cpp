#include "aggregate/exact_sum.h"

#include <cmath>
#include <limits>

#include "kernels/sum.h"

namespace quern::detail {

void ExactSum::add(std::span<const double> values) {
  if (PartialSums parts; sum_exactly(values, parts)) {
    for (const double part : parts) {
      add(part);
    }
    return;
  }
  for (const double value : values) {
    add(value);
  }
}

void ExactSum::remove(double value) {
  if (std::isinf(value)) {
    add_wide(value, -1);
  } else {
    add(-value);
  }
}

ExactSum::Wide& ExactSum::make_wide() {
  if (!wide_) {
    wide_ = std::make_unique<Wide>();
  }
  return *wide_;
}

void ExactSum::add_wide(double value, int times) {
  Wide& wide = make_wide();
  if (std::isinf(value)) {
    (value > 0 ? wide.plus_infinities : wide.minus_infinities) += times;
  } else {
    wide.finite.add(value);
  }
}

double ExactSum::wide_total(double divisor) const {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (wide_ && (wide_->plus_infinities != 0 || wide_->minus_infinities != 0)) {
    return (wide_->plus_infinities != 0 ? infinity : 0) -
           (wide_->minus_infinities != 0 ? infinity : 0);
  }
  ExactNumber total = wide_ ? wide_->finite : ExactNumber();
  total.add(high_);
  total.add(low_);
  const Scaled rounded = total.rounded();
  return std::ldexp(rounded.fraction / divisor, rounded.exponent);
}

Bytes ExactSum::wide() const {
  Bytes bytes;
  if (wide_) {
    put(bytes, wide_->plus_infinities);
    put(bytes, wide_->minus_infinities);
    wide_->finite.save(bytes);
  }
  return bytes;
}

void ExactSum::merge(double high, double low, std::string_view wide) {
  add(high);
  add(low);
  if (!wide.empty()) {
    WireReader in(wide);
    make_wide().plus_infinities += in.get<std::int64_t>();
    wide_->minus_infinities += in.get<std::int64_t>();
    wide_->finite.add(ExactNumber::load(in));
  }
}

}  // namespace quern::detail
