#include "aggregate/entry_sort.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <utility>

#include "aggregate/exact_number.h"
#include "kernels/target.h"

namespace quern::detail {
namespace {

using CountedValue = ValueCounts::Entry;

constexpr auto is_entry_before = [](const CountedValue& a, const CountedValue& b) {
  return (Uint128{a.high} << 64 | a.low) < (Uint128{b.high} << 64 | b.low);
};

// Saved states come by group, and each is in order. Returns whether the entries were a few such
// runs to a group.
bool merge_saved_runs(std::span<CountedValue> entries) {
  constexpr std::size_t most_runs = 8;
  auto group_start = entries.begin();
  std::size_t runs = 0;
  for (auto run = entries.begin(); run != entries.end();) {
    const std::uint32_t group = run->group();
    if (group != group_start->group()) {
      if (group < group_start->group()) {
        return false;
      }
      group_start = run;
      runs = 0;
    }
    const auto last =
        std::adjacent_find(run, entries.end(), [](const CountedValue& a, const CountedValue& b) {
          return a.group() != b.group() || is_entry_before(b, a);
        });
    const auto end = last == entries.end() ? last : last + 1;
    if (++runs > most_runs) {
      return false;
    }
    std::inplace_merge(group_start, std::exchange(run, end), end, is_entry_before);
  }
  return true;
}

void sort_added(std::span<CountedValue> entries) {
  if (merge_saved_runs(entries)) {
    return;
  }
  if (!has_vectors()) {  // Highway has no sort of 128 bits for one lane.
    std::ranges::sort(entries, is_entry_before);
  } else {
    thread_local const hwy::Sorter sorter;
    sorter(reinterpret_cast<hwy::uint128_t*>(entries.data()), entries.size(), hwy::SortAscending());
  }
}

}  // namespace

void sort_entries(std::span<ValueCounts::Entry> entries, std::size_t in_order) {
  const std::span added = entries.subspan(in_order);
  sort_added(added);
  std::inplace_merge(entries.begin(), added.begin(), entries.end(), is_entry_before);
}

}  // namespace quern::detail
