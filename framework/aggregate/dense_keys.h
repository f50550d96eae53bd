#pragma once

#include <cstdint>
#include <vector>

#include "columns/rows.h"

namespace quern::detail {

/// The numbers of integer keys that lie close together, in an array by key.
class DenseKeys {
 public:
  static constexpr std::uint32_t missing = ~std::uint32_t{0};

  static bool suits(const std::vector<Type>& types) {
    return types.size() == 1 && (types[0] == Type::Int64 || types[0] == Type::Date);
  }

  bool is_in_use() const { return !numbers_.empty(); }
  std::size_t bytes() const { return numbers_.size() * sizeof(std::uint32_t); }

  /// Makes room for the keys of a column, beside all that it was shown before. It goes out of use
  /// if those are too far apart for `most_keys`. Returns whether it has forgotten its numbers.
  bool admit(const Column& keys, std::size_t most_keys);

  /// Of an admitted key.
  std::uint32_t& number_of(std::uint64_t key, bool is_null) {
    return is_null ? of_null_ : numbers_[key - first_];
  }

  /// How many keys other than null have a number.
  std::size_t count() const;

  /// Of any keys.
  RowList find(const Column& keys) const;

 private:
  std::int64_t least_ = INT64_MAX;
  std::int64_t greatest_ = INT64_MIN;
  std::uint64_t first_ = 0;  // Differences from it wrap around.
  RowList numbers_;          // The last stays missing.
  std::uint32_t of_null_ = missing;
};

}  // namespace quern::detail
