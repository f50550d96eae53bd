#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

namespace quern::detail {

/// A flag for each row of a block. Few are raised, so it is quick to find them.
class RowFlags {
 public:
  explicit RowFlags(std::size_t rows, bool value = false) : flags_(rows, value ? 1 : 0) {}

  std::size_t size() const { return flags_.size(); }
  bool operator[](std::size_t row) const { return flags_[row] != 0; }

  void set(std::size_t first, std::size_t count = 1, bool value = true) {
    std::fill_n(flags_.data() + first, count, value ? 1 : 0);
  }

  /// The first row from `first` on whose flag is raised, or `size()`.
  std::size_t next(std::size_t first = 0) const {
    const void* found = first < size() ? std::memchr(&flags_[first], 1, size() - first) : nullptr;
    return found != nullptr
               ? static_cast<std::size_t>(static_cast<const std::uint8_t*>(found) - flags_.data())
               : size();
  }

 private:
  std::vector<std::uint8_t> flags_;
};

}  // namespace quern::detail
