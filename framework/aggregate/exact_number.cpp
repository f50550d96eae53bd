#include "aggregate/exact_number.h"

#include <algorithm>
#include <bit>

namespace quern::detail {
namespace {

struct Parts {
  std::uint64_t mantissa;
  int exponent;
  bool negative;
};

Parts parts_of(double value) {
  constexpr std::uint64_t hidden_bit = std::uint64_t{1} << 52;
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const auto biased = static_cast<int>(bits >> 52 & 0x7FF);
  const std::uint64_t fraction = bits & (hidden_bit - 1);
  return {biased == 0 ? fraction : fraction | hidden_bit, std::max(biased, 1) - 1075, value < 0};
}

}  // namespace

/// The limbs of a number's absolute value, from its least to its greatest that is not zero.
class ExactNumber::Magnitude {
 public:
  explicit Magnitude(const ExactNumber& number)
      : limbs_(number.limbs_.data()),
        flip_(number.is_negative() ? ~std::uint64_t{0} : 0),
        end_(number.limbs_.size()) {
    while (begin_ < end_ && limbs_[begin_] == 0) {
      ++begin_;
    }
    while (end_ > begin_ + 1 && limbs_[end_ - 1] == flip_) {
      --end_;
    }
    exponent_ = 64 * (number.first_limb_ + static_cast<int>(begin_));
  }

  std::size_t size() const { return end_ - begin_; }
  std::uint64_t operator[](std::size_t i) const {
    return (limbs_[begin_ + i] ^ flip_) - (i == 0 ? flip_ : 0);
  }
  int exponent(std::size_t i) const { return exponent_ + 64 * static_cast<int>(i); }

 private:
  const std::uint64_t* limbs_;
  std::uint64_t flip_;
  std::size_t begin_ = 0;
  std::size_t end_;
  int exponent_ = 0;
};

void ExactNumber::cover(int first_limb, int end_limb) {
  if (limbs_.empty()) {
    first_limb_ = first_limb;
  } else if (first_limb < first_limb_) {
    limbs_.insert(limbs_.begin(), static_cast<std::size_t>(first_limb_ - first_limb), 0);
    first_limb_ = first_limb;
  }
  if (const auto size = static_cast<std::size_t>(end_limb - first_limb_); size > limbs_.size()) {
    limbs_.resize(size, is_negative() ? ~std::uint64_t{0} : 0);
  }
}

void ExactNumber::add_bits(Uint128 magnitude, int exponent, bool negative) {
  if (magnitude == 0) {
    return;
  }
  const int limb = exponent >> 6;
  const int shift = exponent & 63;
  if (limb < first_limb_ || limb + 4 > first_limb_ + static_cast<int>(limbs_.size())) {
    cover(limb, limb + 4);
  }
  std::uint64_t* at = limbs_.data() + (limb - first_limb_);
  const Uint128 low = magnitude << shift;
  const std::uint64_t high = static_cast<std::uint64_t>(magnitude >> 64) >> 1 >> (63 - shift);
  const Uint128 old_low = Uint128{at[1]} << 64 | at[0];
  const Uint128 new_low = negative ? old_low - low : old_low + low;
  at[0] = static_cast<std::uint64_t>(new_low);
  at[1] = static_cast<std::uint64_t>(new_low >> 64);
  // `high` is under 2^63, so it has room for the carry.
  std::uint64_t carry = high + ((negative ? old_low < low : new_low < low) ? 1 : 0);
  for (at += 2; carry != 0 && at != limbs_.data() + limbs_.size(); ++at) {
    const bool carried =
        negative ? __builtin_sub_overflow(*at, carry, at) : __builtin_add_overflow(*at, carry, at);
    carry = carried ? 1 : 0;
  }
}

void ExactNumber::add(double value) {
  const Parts parts = parts_of(value);
  add_bits(parts.mantissa, parts.exponent, parts.negative);
}

void ExactNumber::add(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  add_bits(value < 0 ? 0 - bits : bits, 0, value < 0);
}

void ExactNumber::add(const ExactNumber& other) {
  const Magnitude limbs(other);
  for (std::size_t i = 0; i < limbs.size(); ++i) {
    add_bits(limbs[i], limbs.exponent(i), other.is_negative());
  }
}

void ExactNumber::add_product(double a, double b) {
  const Parts x = parts_of(a);
  const Parts y = parts_of(b);
  add_bits(Uint128{x.mantissa} * y.mantissa, x.exponent + y.exponent, x.negative != y.negative);
}

void ExactNumber::add_product(const ExactNumber& a, const ExactNumber& b, bool subtract) {
  const Magnitude x(a);
  const Magnitude y(b);
  const bool negative = (a.is_negative() != b.is_negative()) != subtract;
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t j = 0; j < y.size(); ++j) {
      add_bits(Uint128{x[i]} * y[j], x.exponent(i) + y.exponent(j), negative);
    }
  }
}

Scaled ExactNumber::rounded() const {
  const Magnitude limbs(*this);
  if (limbs.size() == 0) {
    return {};
  }
  const std::size_t top = limbs.size() - 1;
  const int spare = std::countl_zero(limbs[top]);
  const Uint128 leading = (Uint128{limbs[top]} << 64 | (top > 0 ? limbs[top - 1] : 0)) << spare;
  // 63 leading bits, the last of them set if any later bit is, round as the whole number does.
  const bool has_more = leading << 63 != 0 || top > 1;
  const auto fraction =
      static_cast<double>(static_cast<std::int64_t>(leading >> 65) | (has_more ? 1 : 0));
  return {is_negative() ? -fraction : fraction, limbs.exponent(top) - spare + 1};
}

void ExactNumber::save(Bytes& out) const {
  put(out, first_limb_);
  put(out, static_cast<std::uint32_t>(limbs_.size()));
  for (const std::uint64_t limb : limbs_) {
    put(out, limb);
  }
}

ExactNumber ExactNumber::load(WireReader& in) {
  ExactNumber number;
  number.first_limb_ = in.get<int>();
  number.limbs_.resize(in.get<std::uint32_t>());
  for (std::uint64_t& limb : number.limbs_) {
    limb = in.get<std::uint64_t>();
  }
  return number;
}

}  // namespace quern::detail
