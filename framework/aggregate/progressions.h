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

  /// Takes in a single value, if it goes on by steps of one, as the days of a week do.
  bool absorb(Progression next) {
    std::int64_t gap = 0;
    if (next.step != 0 || __builtin_sub_overflow(next.first, last, &gap) ||
        (gap != 1 && gap != -1) || (step != 0 && step != gap)) {
      return false;
    }
    *this = {first, next.first, gap};
    return true;
  }
};

/// Lists of integers for many groups, in which regular times take next to no room.
class Progressions {
 public:
  /// Adds a group's further values to the list that it is given.
  using More = std::function<void(std::size_t group, std::vector<Progression>& list)>;

  void add(std::uint32_t group, Progression values) {
    if (entries_.empty() || entries_.back().group != group ||
        !entries_.back().values.absorb(values)) {
      entries_.push_back({values, group});
    }
  }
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
