#pragma once

#include <algorithm>
#include <cstdint>

namespace quern::detail {

/// The ranks in rows of about their square root, of which the last may be short. By way of a third
/// rank, each of 1,024 reaches all others with 2 x 31 messages.
class Grid {
 public:
  explicit Grid(std::size_t ranks) : ranks_(ranks) {
    while (width_ * width_ < ranks) {
      ++width_;
    }
  }

  /// Whether that way could halve so many messages of all ranks.
  bool would_save_on(std::uint64_t messages) const { return messages > 4 * width_ * ranks_; }

  /// The rank in the row of `to` by which `from` reaches it.
  std::size_t stop_between(std::size_t from, std::size_t to) const {
    const std::size_t first = to / width_ * width_;
    return first + from % std::min(width_, ranks_ - first);
  }

 private:
  std::size_t ranks_;
  std::size_t width_ = 1;
};

}  // namespace quern::detail
