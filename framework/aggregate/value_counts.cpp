// A group's saved state is the number of its loose values and their keys. Or it is 0 and a list of
// values, each followed by its count. There a text is its length and bytes, and any other value is
// the step from the key before. All numbers but the loose keys are varints.

#include "aggregate/value_counts.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "aggregate/entry_sort.h"
#include "aggregate/ranking.h"
#include "columns/wire.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
constexpr std::uint64_t most_in_32_bits = 0xFFFF'FFFF;

std::uint64_t key_of(std::uint64_t word, Type type) {
  auto ordered = static_cast<std::int64_t>(word);
  if (type == Type::Float64) {
    ordered = word == sign_bit ? 0 : flip_negative_float(ordered);
  }
  return static_cast<std::uint64_t>(ordered) ^ sign_bit;
}

// Of a text, its number.
std::int64_t word_of(std::uint64_t key, Type type) {
  const auto ordered = static_cast<std::int64_t>(type == Type::Text ? key : key ^ sign_bit);
  return type == Type::Float64 ? flip_negative_float(ordered) : ordered;
}

std::uint64_t take_number(std::string_view& in) {
  std::uint64_t number = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(in.front());
    in.remove_prefix(1);
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) {
      return number;
    }
  }
}

using Entries = std::span<const ValueCounts::Entry>;

// Takes a group's entries off the front.
Entries take_entries(Entries& entries, std::uint32_t group) {
  const auto end = std::ranges::find_if(
      entries, [group](const ValueCounts::Entry& entry) { return entry.group() != group; });
  const Entries own(entries.begin(), end);
  entries = entries.subspan(own.size());
  return own;
}

/// Collects the rows that `for_each_batch` passes on.
class RankedRows {
 public:
  using OnBatch = std::function<void(const Batch&, RowSpan)>;

  RankedRows(Type type, Batch texts, const OnBatch& on_batch)
      : type_(type), texts_(std::move(texts)), on_batch_(on_batch) {}

  /// Copies of one value follow each other.
  void add(std::uint32_t group, std::uint64_t key, std::int64_t count, std::int64_t below,
           std::int64_t total) {
    const std::int64_t word = word_of(key, type_);
    if (!groups_.empty() && groups_.back() == group && columns_[0].back() == word) {
      columns_[1].back() += count;
      return;
    }
    if (groups_.size() == batch_rows) {
      flush();
    }
    groups_.push_back(group);
    columns_[0].push_back(word);
    columns_[1].push_back(count);
    columns_[2].push_back(below);
    columns_[3].push_back(total);
  }

  void flush() {
    if (groups_.empty()) {
      return;
    }
    Batch ranked(groups_.size());
    ranked.add(type_ == Type::Text
                   ? take(texts_[0], RowList(columns_[0].begin(), columns_[0].end()))
                   : Storage::retyped(int_column(columns_[0]), type_));
    for (const std::vector<std::int64_t>& numbers : std::span(columns_).subspan(1)) {
      ranked.add(int_column(numbers));
    }
    on_batch_(ranked, groups_);
    groups_.clear();
    std::ranges::for_each(columns_, &std::vector<std::int64_t>::clear);
  }

 private:
  Type type_;
  Batch texts_;
  const OnBatch& on_batch_;
  std::array<std::vector<std::int64_t>, 4> columns_;
  RowList groups_;
};

// The first and the last place that are wanted among so many values.
std::pair<std::int64_t, std::int64_t> wanted_places(std::int64_t total,
                                                    std::optional<double> quantile) {
  const auto first = static_cast<std::int64_t>(quantile_position(total, quantile.value_or(0)));
  return {first, quantile ? std::min(first + 1, total - 1) : total - 1};
}

}  // namespace

void ValueCounts::for_each_batch(const std::function<void(const Batch&, RowSpan)>& on_batch,
                                 std::optional<double> quantile) {
  RankedRows rows(type_, texts_.keys(), on_batch);
  if (!entries_.empty()) {
    count_loose();
  }
  loose_.for_each_group([&](std::uint32_t group, std::span<std::uint64_t> keys) {
    const auto [first, last] = wanted_places(std::ssize(keys), quantile);
    quantile ? select_pair(keys, static_cast<std::size_t>(first)) : sort_keys(keys);
    for (std::int64_t place = first; place <= last; ++place) {
      rows.add(group, keys[static_cast<std::size_t>(place)], 1, place, std::ssize(keys));
    }
  });
  for (Entries rest = entries_; !rest.empty();) {
    const Entries entries = take_entries(rest, rest[0].group());
    std::int64_t total = 0;
    for (const Entry& entry : entries) {
      total += entry.count();
    }
    const auto [first, last] = wanted_places(total, quantile);
    std::int64_t below = 0;
    for (std::size_t i = 0; i < entries.size() && below <= last; below += entries[i++].count()) {
      if (below + entries[i].count() > first) {
        rows.add(entries[i].group(), entries[i].key(), entries[i].count(), below, total);
      }
    }
  }
  rows.flush();
}

void ValueCounts::fold() {
  if (folded_ == entries_.size()) {
    return;
  }
  sort_entries(entries_, folded_);
  Entry* last = entries_.data();
  for (const Entry entry : std::span(entries_).subspan(1)) {
    const bool is_same = entry.high == last->high && entry.key() == last->key();
    if (is_same && std::uint64_t{last->count()} + entry.count() <= most_in_32_bits) {
      last->low += entry.count();
    } else {
      *++last = entry;
    }
  }
  folded_ = static_cast<std::size_t>(last - entries_.data()) + 1;
  entries_.resize(folded_);
}

void ValueCounts::make_room() {
  fold();
  // Room for as many again pays for the next sort.
  entries_.reserve(std::max<std::size_t>(2 * entries_.size(), 256));
}

inline void ValueCounts::append(std::uint32_t group, std::uint64_t key, std::uint64_t count) {
  if (entries_.size() == entries_.capacity()) [[unlikely]] {
    make_room();
  }
  entries_.push_back({key << 32 | count, std::uint64_t{group} << 32 | key >> 32});
}

// Leaves no value loose, and all entries in order.
void ValueCounts::count_loose() {
  fold();
  loose_.for_each_group([this](std::uint32_t group, std::span<std::uint64_t> keys) {
    sort_keys(keys);
    for (std::size_t begin = 0, end = 1; begin < keys.size(); begin = end++) {
      while (end < keys.size() && keys[end] == keys[begin] && end - begin < most_in_32_bits) {
        ++end;
      }
      entries_.push_back(
          {keys[begin] << 32 | (end - begin), std::uint64_t{group} << 32 | keys[begin] >> 32});
    }
  });
  loose_.clear();
  fold();
}

bool ValueCounts::should_count_loose() const {
  return !entries_.empty() || loose_.seem_to_repeat();
}

void ValueCounts::add(const Column& values, RowSpan groups) {
  if (values.may_have_nulls()) {
    RowList rows = all_rows(groups.size());
    std::erase_if(rows, [&](std::uint32_t row) { return values.is_null(row); });
    Column present = take(values, rows);
    Storage::forget_nulls(present);
    std::ranges::transform(rows, rows.begin(), [&](std::uint32_t row) { return groups[row]; });
    add(present, rows);
    return;
  }
  std::uint64_t* keys = loose_.extend(groups);
  if (type_ == Type::Text) {
    // The pointer owns nothing: the table copies what it keeps.
    std::ranges::copy(texts_.insert(Batch(values.size(), {ColumnPtr(ColumnPtr(), &values)})), keys);
  } else {
    std::transform(Storage::words(values), Storage::words(values) + groups.size(), keys,
                   [type = type_](std::uint64_t word) { return key_of(word, type); });
  }
  if (loose_.size() >= next_check_) {
    constexpr std::size_t least_checked = 256;
    if (should_count_loose()) {
      count_loose();
    }
    next_check_ = std::max({4 * loose_.size(), 2 * entries_.size(), least_checked});
  }
}

void ValueCounts::save_entries(Entries entries, const Batch& texts, Bytes& state) const {
  std::uint64_t previous = 0;
  for (const Entry& entry : entries) {
    if (type_ == Type::Text) {
      const std::string_view text = texts[0].text(entry.key());
      put_varint(state, text.size());
      state += text;
    } else {
      put_varint(state, entry.key() - std::exchange(previous, entry.key()));
    }
    put_varint(state, entry.count());
  }
}

Column ValueCounts::save(std::size_t groups) {
  const Batch texts = texts_.keys();
  if (type_ == Type::Text || should_count_loose()) {
    count_loose();
  }
  Column states(Type::Text, groups);
  Storage::heap(states).reserve(loose_.size() * sizeof(std::uint64_t) + groups * 2);
  Bytes state;
  const auto keep = [&](std::uint32_t group) {
    if (state.size() > most_in_32_bits) {
      throw Error("the distinct values of one group take more than the limit of 4 GiB",
                  "round the values, or group by them and count the groups");
    }
    Storage::cells(states)[group] = Storage::make_cell(states, state);
    state.clear();
  };
  loose_.for_each_group([&](std::uint32_t group, std::span<std::uint64_t> keys) {
    put_varint(state, keys.size());
    state.append(reinterpret_cast<const char*>(keys.data()), keys.size_bytes());
    keep(group);
  });
  for (Entries rest = entries_; !rest.empty();) {
    const std::uint32_t group = rest[0].group();
    put_varint(state, 0);
    save_entries(take_entries(rest, group), texts, state);
    keep(group);
  }
  return states;
}

void ValueCounts::merge(const Column& states, RowSpan groups) {
  if (type_ == Type::Text) {
    merge_texts(states, groups);
    return;
  }
  for (std::size_t row = 0; row < groups.size(); ++row) {
    std::string_view state = states.text(row);
    if (const std::size_t count = state.empty() ? 0 : take_number(state); count != 0) {
      state.copy(reinterpret_cast<char*>(loose_.extend(groups[row], count)), state.size());
      continue;
    }
    for (std::uint64_t key = 0; !state.empty();) {
      key += take_number(state);
      append(groups[row], key, take_number(state));
    }
  }
}

void ValueCounts::merge_texts(const Column& states, RowSpan groups) {
  Column texts(Type::Text);
  std::vector<std::pair<std::uint32_t, std::uint64_t>> groups_and_counts;
  const auto flush = [&] {
    const RowList numbers = texts_.insert(
        Batch(groups_and_counts.size(), {share(std::exchange(texts, Column(Type::Text)))}));
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      append(groups_and_counts[i].first, numbers[i], groups_and_counts[i].second);
    }
    groups_and_counts.clear();
  };
  for (std::size_t row = 0; row < groups.size(); ++row) {
    std::string_view state = states.text(row);
    for (state.remove_prefix(state.empty() ? 0 : 1); !state.empty();) {
      const std::size_t length = take_number(state);
      texts.append_text(state.substr(0, length));
      state.remove_prefix(length);
      groups_and_counts.emplace_back(groups[row], take_number(state));
      if (texts.size() == batch_rows) {
        flush();
      }
    }
  }
  flush();
}

}  // namespace quern::detail
