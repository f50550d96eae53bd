#include "aggregate/loose_values.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace quern::detail {
namespace {

// Moves the keys that pass to the front, with no branch. Returns how many they are.
template <class Test>
std::size_t move_to_front(std::span<std::uint64_t> keys, Test passes) {
  std::size_t count = 0;
  for (std::uint64_t& slot : keys) {
    const std::uint64_t key = std::exchange(slot, keys[count]);
    keys[count] = key;
    count += passes(key) ? 1U : 0U;
  }
  return count;
}

// Unlucky pivots cost a bounded number of passes, and then the rest is sorted.
void select_key(std::span<std::uint64_t> keys, std::size_t place) {
  constexpr std::size_t few = 8;
  for (auto passes = 2 * std::bit_width(keys.size()); keys.size() > few && passes > 0; --passes) {
    const std::uint64_t first = keys.front();
    const std::uint64_t last = keys.back();
    const std::uint64_t pivot =
        std::clamp(keys[keys.size() / 2], std::min(first, last), std::max(first, last));
    std::size_t cut = move_to_front(keys, [pivot](std::uint64_t key) { return key < pivot; });
    if (cut == 0) {
      cut = move_to_front(keys, [pivot](std::uint64_t key) { return key == pivot; });
      if (place < cut) {
        return;
      }
    }
    keys = place < cut ? keys.first(cut) : keys.subspan(cut);
    place -= place < cut ? 0 : cut;
  }
  sort_keys(keys);
}

}  // namespace

void sort_keys(std::span<std::uint64_t> keys) {
  thread_local const hwy::Sorter sorter;
  if (keys.size() > 1) {
    sorter(keys.data(), keys.size(), hwy::SortAscending());
  }
}

void select_pair(std::span<std::uint64_t> keys, std::size_t place) {
  select_key(keys, place);
  if (const std::span later = keys.subspan(place + 1); !later.empty()) {
    std::iter_swap(later.begin(), std::ranges::min_element(later));
  }
}

std::uint64_t* LooseValues::extend(RowSpan groups) {
  groups_.append(groups.data(), groups.size_bytes());
  keys_.resize(size() * sizeof(std::uint64_t));
  return keys_.as<std::uint64_t>() + size() - groups.size();
}

std::uint64_t* LooseValues::extend(std::uint32_t group, std::size_t count) {
  groups_.resize(groups_.size() + count * sizeof group);
  std::fill_n(groups_.as<std::uint32_t>() + size() - count, count, group);
  keys_.resize(size() * sizeof(std::uint64_t));
  return keys_.as<std::uint64_t>() + size() - count;
}

// Values are sampled by their hashes, so that the sample has all copies of each.
bool LooseValues::seem_to_repeat() const {
  constexpr std::size_t sample_size = 256;
  const std::uint64_t highest = ~std::uint64_t{0} / (size() / sample_size + 1);
  const auto* keys = keys_.as<std::uint64_t>();
  const auto* groups = groups_.as<std::uint32_t>();
  std::vector<std::uint64_t> sample;
  for (std::size_t i = 0, count = size(); i < count && sample.size() < 4 * sample_size; ++i) {
    std::uint64_t hash = (keys[i] ^ keys[i] >> 32) + groups[i] * 0xD6E8'FEB8'6659'FD93;
    if (hash *= 0x9E37'79B9'7F4A'7C15; hash <= highest) {
      sample.push_back(hash);
    }
  }
  sort_keys(sample);
  const auto distinct = std::unique(sample.begin(), sample.end()) - sample.begin();
  return static_cast<std::size_t>(distinct) < std::min(size(), sample_size) / 2 ||
         sample.size() == 4 * sample_size;
}

void LooseValues::deal_by_group() {
  const std::span groups(groups_.as<std::uint32_t>(), size());
  if (std::ranges::is_sorted(groups)) {
    return;
  }
  std::vector<std::size_t> starts(std::size_t{std::ranges::max(groups)} + 3);
  for (const std::uint32_t group : groups) {
    ++starts[std::size_t{group} + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer dealt(keys_.size());
  const auto* from = keys_.as<std::uint64_t>();
  auto* to = dealt.as<std::uint64_t>();
  for (const std::uint32_t group : groups) {
    to[starts[std::size_t{group} + 1]++] = *from++;
  }
  keys_ = std::move(dealt);
  for (std::uint32_t group = 0; group + 2 < starts.size(); ++group) {
    std::fill(groups.data() + starts[group], groups.data() + starts[group + 1], group);
  }
}

void LooseValues::for_each_group(
    const std::function<void(std::uint32_t, std::span<std::uint64_t>)>& on_group) {
  deal_by_group();
  const auto* groups = groups_.as<std::uint32_t>();
  for (std::size_t begin = 0, end = 0; begin < size(); begin = end) {
    while (end < size() && groups[end] == groups[begin]) {
      ++end;
    }
    on_group(groups[begin], {keys_.as<std::uint64_t>() + begin, end - begin});
  }
}

}  // namespace quern::detail
