#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "columns/rows.h"

namespace quern::detail {

/// Evenly spaced integers, rising or falling. The step of a single one is 0.
struct Progression {
  std::int64_t first = 0;
  std::int64_t last = 0;
  std::int64_t step = 0;
};

/// Lists of integers for many groups, in which regular times take next to no room.
class Progressions {
 public:
  /// Adds a group's further values to the list that it is given.
  using More = std::function<void(std::size_t group, std::vector<Progression>& list)>;

  void add(std::uint32_t group, Progression values) { entries_.push_back({values, group}); }
  std::size_t bytes() const { return entries_.size() * sizeof(Entry); }

  /// A text for each of `groups`, and the way back.
  Column save(std::size_t groups) const;
  void merge(const Column& saved, RowSpan groups);

  /// For each of `groups`, the least value that it has more than once, or null. `more` is asked
  /// only for a group that has values here, so its own must differ from one another.
  Column least_repeats(Type type, std::size_t groups, const More& more) const;

 private:
  struct Entry {
    Progression values;
    std::uint32_t group;
  };

  void for_each_group(
      const std::function<void(std::size_t group, std::vector<Progression>& list)>& visit) const;

  std::vector<Entry> entries_;
};

}  // namespace quern::detail
