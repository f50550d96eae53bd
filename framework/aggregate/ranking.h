#pragma once

#include <cstdint>
#include <limits>

#include "columns/storage.h"

namespace quern::detail {

/// Turns a float's bits into an integer of the same order, with -0 below 0, and back again.
inline std::int64_t flip_negative_float(std::int64_t bits) {
  return bits ^ (bits >> 63 & std::numeric_limits<std::int64_t>::max());
}

/// Which of two values of one type is the lesser or the greater. Neither may be null.
class Ranking {
 public:
  /// -0 lies below 0 if `splits_zeros`, so that only the same bits tie.
  Ranking(Type type, bool prefers_greater, bool splits_zeros = true)
      : type_(type),
        prefers_greater_(prefers_greater),
        reversal_(prefers_greater ? 0 : -1),
        float_flip_(type == Type::Float64 ? std::numeric_limits<std::int64_t>::max() : 0),
        merged_zero_(type == Type::Float64 && !splits_zeros ? std::uint64_t{1} << 63 : 0) {}

  /// Above 0 if the first is preferred, and 0 for a tie.
  int compare(const Column& a, std::size_t i, const Column& b, std::size_t j) const {
    std::int64_t x = 0;
    std::int64_t y = 0;
    if (type_ == Type::Text) {
      x = a.text(i).compare(b.text(j));
    } else {
      x = key_of(Storage::words(a)[i]);
      y = key_of(Storage::words(b)[j]);
    }
    const int order = (x > y ? 1 : 0) - (x < y ? 1 : 0);
    return prefers_greater_ ? order : -order;
  }

  /// For any type but text: a number that is greater for the value that is preferred.
  std::int64_t rank_of(std::uint64_t word) const { return key_of(word) ^ reversal_; }

 private:
  std::int64_t key_of(std::uint64_t word) const {
    const auto bits = static_cast<std::int64_t>(word == merged_zero_ ? 0 : word);
    return bits ^ (bits >> 63 & float_flip_);
  }

  Type type_;
  bool prefers_greater_;
  std::int64_t reversal_;
  std::int64_t float_flip_;  // the bits to flip in a negative value
  std::uint64_t merged_zero_;
};

}  // namespace quern::detail
