#pragma once

#include <mpfr.h>

#include <cstdint>

namespace quern::test {

/// A sum by MPFR, with enough bits to hold products of up to four doubles without rounding.
class MpfrSum {
 public:
  MpfrSum() {
    mpfr_init2(&sum_, 9000);
    mpfr_set_zero(&sum_, 1);
  }
  MpfrSum(const MpfrSum&) = delete;
  MpfrSum& operator=(const MpfrSum&) = delete;
  ~MpfrSum() { mpfr_clear(&sum_); }

  void add(double value) { mpfr_add_d(&sum_, &sum_, value, MPFR_RNDN); }
  void add(std::int64_t value) { mpfr_add_si(&sum_, &sum_, value, MPFR_RNDN); }
  void add_product(const MpfrSum& a, const MpfrSum& b) {
    mpfr_fma(&sum_, &a.sum_, &b.sum_, &sum_, MPFR_RNDN);
  }
  void scale(int exponent) { mpfr_mul_2si(&sum_, &sum_, exponent, MPFR_RNDN); }

  bool is_zero() const { return mpfr_zero_p(&sum_) != 0; }
  double rounded() const { return mpfr_get_d(&sum_, MPFR_RNDN); }

 private:
  __mpfr_struct sum_{};
};

}  // namespace quern::test
