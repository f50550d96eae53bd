#include "aggregate/entry_sort.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "aggregate/exact_number.h"
#include "kernels/target.h"

namespace quern::detail {
namespace {

using CountedValue = ValueCounts::Entry;

constexpr auto is_entry_before = [](const CountedValue& a, const CountedValue& b) {
  return (Uint128{a.high} << 64 | a.low) < (Uint128{b.high} << 64 | b.low);
};

const hwy::Sorter& vector_sorter() {
  thread_local const hwy::Sorter sorter;
  return sorter;
}

// Values that each count once are dealt out by group, and sorted as bare keys, which is several
// times as quick. Returns whether the entries are such.
bool sort_singles(std::span<CountedValue> entries) {
  constexpr std::size_t least_per_group = 8;
  std::uint32_t last_group = 0;
  std::uint32_t counts = 0;
  for (const CountedValue& entry : entries) {
    last_group = std::max(last_group, entry.group());
    counts |= entry.count();
  }
  if (counts != 1 || last_group >= entries.size() / least_per_group) {
    return false;
  }
  std::vector<std::size_t> starts(std::size_t{last_group} + 3);
  for (const CountedValue& entry : entries) {
    ++starts[entry.group() + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer room(entries.size() * sizeof(std::uint64_t));
  auto* const keys = room.as<std::uint64_t>();
  for (const CountedValue& entry : entries) {
    keys[starts[entry.group() + 1]++] = entry.key();
  }
  for (std::uint64_t group = 0; group <= last_group; ++group) {
    vector_sorter()(keys + starts[group], starts[group + 1] - starts[group], hwy::SortAscending());
    for (std::size_t i = starts[group]; i < starts[group + 1]; ++i) {
      entries[i] = {keys[i] << 32 | 1, group << 32 | keys[i] >> 32};
    }
  }
  return true;
}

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
  } else if (!sort_singles(entries)) {
    vector_sorter()(reinterpret_cast<hwy::uint128_t*>(entries.data()), entries.size(),
                    hwy::SortAscending());
  }
}

}  // namespace

void sort_entries(std::span<ValueCounts::Entry> entries, std::size_t in_order) {
  const std::span added = entries.subspan(in_order);
  sort_added(added);
  std::inplace_merge(entries.begin(), added.begin(), entries.end(), is_entry_before);
}

}  // namespace quern::detail
