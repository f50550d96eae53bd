#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "columns/long_text.h"
#include "quern/detail/storage.h"

namespace quern::detail {

/// Where the usual values of JSON end, for every place in a padded block at which one might begin.
/// No end is past the block's, and no `begin` may be.
class ValueEnds {
 public:
  explicit ValueEnds(std::string_view block);

  /// After the longest valid number with no exponent; `begin` if there is none. The byte before
  /// `begin` must be none of a number's.
  std::size_t of_number(std::size_t begin) const { return next_bit(numbers_, begin); }
  /// At a quote, a backslash or a control character.
  std::size_t of_string(std::size_t begin) const { return next_bit(strings_, begin); }

 private:
  static std::size_t next_bit(const Buffer& bits, std::size_t at) {
    for (;; at += 56) {
      if (const auto word = bits_at<std::uint64_t>(bits.data() + at / 8) >> at % 8; word != 0)
          [[likely]] {
        return at + static_cast<std::size_t>(std::countr_zero(word));
      }
    }
  }

  Buffer numbers_;
  Buffer strings_;
};

}  // namespace quern::detail
