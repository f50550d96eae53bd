#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "columns/rows.h"

namespace quern::detail {

/// Values of groups as they came, each as 64 bits that sort as it does.
class LooseValues {
 public:
  std::size_t size() const { return groups_.size() / sizeof(std::uint32_t); }
  /// With the room that it takes to deal them out by group.
  std::size_t bytes() const { return 2 * keys_.size() + groups_.size(); }

  /// Makes room for one value in each of `groups`, which the caller must fill.
  std::uint64_t* extend(RowSpan groups);
  std::uint64_t* extend(std::uint32_t group, std::size_t count);

  /// Whether a sample shows that counting equal values would save much room.
  bool seem_to_repeat() const;

  /// Passes on the values of each group that has some, by ascending group. They may be reordered.
  void for_each_group(const std::function<void(std::uint32_t, std::span<std::uint64_t>)>& on_group);

  void clear() {
    keys_.resize(0);
    groups_.resize(0);
  }

 private:
  void deal_by_group();

  Buffer keys_;
  Buffer groups_;
};

/// Puts the value that sorts to `place` there, and the next after it.
void select_pair(std::span<std::uint64_t> keys, std::size_t place);

void sort_keys(std::span<std::uint64_t> keys);

}  // namespace quern::detail
