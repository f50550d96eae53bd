#pragma once

#include <bit>
#include <cstdint>

#include "aggregate/exact_number.h"

namespace quern::detail {

/// A signed integer in two's complement. Its arithmetic wraps.
class Int256 {
 public:
  Int256() = default;

  /// `value` times 2 to the `shift`, which is under 64.
  static Int256 shifted(Int128 value, int shift) {
    const auto top = static_cast<std::int64_t>(value >> 64);
    return {static_cast<Uint128>(value) << (shift & 63),
            static_cast<Uint128>(top >> 1 >> (63 - shift))};
  }

  static Int256 product(Int128 a, Int128 b) {
    const auto a_low = static_cast<std::uint64_t>(a);
    const auto b_low = static_cast<std::uint64_t>(b);
    const auto a_high = static_cast<std::int64_t>(a >> 64);
    const auto b_high = static_cast<std::int64_t>(b >> 64);
    const auto times_2_to_64 = [](Int128 value) {
      return Int256(static_cast<Uint128>(value) << 64, static_cast<Uint128>(value >> 64));
    };
    return Int256(Uint128{a_low} * b_low, static_cast<Uint128>(Int128{a_high} * b_high)) +
           times_2_to_64(Int128{a_high} * b_low) + times_2_to_64(Int128{b_high} * a_low);
  }

  void add(std::int64_t value) {
    const Uint128 before = low_;
    low_ += static_cast<Uint128>(Int128{value});
    if ((low_ < before) != (value < 0)) [[unlikely]] {
      high_ += value < 0 ? ~Uint128{0} : 1;
    }
  }

  Int256 operator+(const Int256& other) const {
    const Uint128 low = low_ + other.low_;
    return {low, high_ + other.high_ + (low < low_ ? 1U : 0U)};
  }
  Int256 operator-(const Int256& other) const {
    return {low_ - other.low_, high_ - other.high_ - (low_ < other.low_ ? 1U : 0U)};
  }
  Int256 operator*(std::uint64_t factor) const {
    const Uint128 first = Uint128{static_cast<std::uint64_t>(low_)} * factor;
    const Uint128 second = (low_ >> 64) * factor + (first >> 64);
    return {second << 64 | static_cast<std::uint64_t>(first), high_ * factor + (second >> 64)};
  }

  /// The value times 2 to the `exponent`, correctly rounded to 53 bits.
  Scaled rounded(int exponent) const {
    const bool is_negative = high_ >> 127 != 0;
    const Int256 size = is_negative ? Int256() - *this : *this;
    Uint128 leading = size.low_;
    bool has_more = false;
    if (size.high_ >> 64 != 0) {
      leading = size.high_;
      has_more = size.low_ != 0;
      exponent += 128;
    } else if (size.high_ != 0) {
      leading = size.high_ << 64 | size.low_ >> 64;
      has_more = size.low_ << 64 != 0;
      exponent += 64;
    } else if (leading >> 64 == 0) {
      leading <<= 64;
      exponent -= 64;
    }
    const int spare = std::countl_zero(static_cast<std::uint64_t>(leading >> 64) | 1);
    leading <<= spare & 63;
    // 63 leading bits, the last of them set if any later bit is, round as the whole number does.
    has_more = has_more || leading << 63 != 0;
    const auto fraction =
        static_cast<double>(static_cast<std::int64_t>(leading >> 65) | (has_more ? 1 : 0));
    return {is_negative ? -fraction : fraction, exponent + 65 - spare};
  }

  /// Adds the value times 2 to the `exponent` to `sum`.
  void add_to(ExactNumber& sum, int exponent) const {
    const bool is_negative = high_ >> 127 != 0;
    const Int256 size = is_negative ? Int256() - *this : *this;
    sum.add_bits(size.low_, exponent, is_negative);
    sum.add_bits(size.high_, exponent + 128, is_negative);
  }

 private:
  Int256(Uint128 low, Uint128 high) : low_(low), high_(high) {}

  Uint128 low_ = 0;
  Uint128 high_ = 0;
};

}  // namespace quern::detail
