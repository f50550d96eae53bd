#pragma once

#include <cstdint>
#include <vector>

#include "columns/wire.h"

namespace quern::detail {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

/// `fraction` times 2 to the `exponent`, for values beyond the range of a double.
struct Scaled {
  double fraction = 0;
  int exponent = 0;
};

/// A sum of finite doubles and their products, with no rounding at all.
class ExactNumber {
 public:
  void add(double value);
  void add(std::int64_t value);
  void add(const ExactNumber& other);
  void add_product(double a, double b);
  void add_product(const ExactNumber& a, const ExactNumber& b, bool subtract = false);
  /// Adds `magnitude` times 2 to the `exponent`, or its negative.
  void add_bits(Uint128 magnitude, int exponent, bool negative);

  /// Sets it to zero, and keeps its memory.
  void clear() { limbs_.clear(); }

  /// Correctly rounded to 53 bits.
  Scaled rounded() const;

  std::size_t bytes() const { return limbs_.capacity() * sizeof(std::uint64_t); }
  void save(Bytes& out) const;
  static ExactNumber load(WireReader& in);

 private:
  class Magnitude;

  void cover(int first_limb, int end_limb);
  bool is_negative() const { return !limbs_.empty() && (limbs_.back() >> 63) != 0; }

  // Two's complement, least limb first; the first stands for 2^(64 * first_limb_). They reach a
  // limb past every term, so a carry cannot change the sign.
  std::vector<std::uint64_t> limbs_;
  int first_limb_ = 0;
};

}  // namespace quern::detail
