// A group's saved state is a list of values, each followed by its count. A text is its length and
// bytes; any other value is the step from the key before. All numbers have 7 bits to a byte.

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

void put_number(Bytes& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) {
    out.push_back(static_cast<char>(number | 0x80));
  }
  out.push_back(static_cast<char>(number));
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

}  // namespace

void ValueCounts::for_each_batch(const std::function<void(const Batch&, RowSpan)>& on_batch,
                                 std::optional<double> quantile) {
  const Batch texts = texts_.keys();
  std::array<std::vector<std::int64_t>, 4> columns;
  RowList groups;
  const auto flush = [&] {
    Batch ranked(groups.size());
    ranked.add(type_ == Type::Text ? take(texts[0], RowList(columns[0].begin(), columns[0].end()))
                                   : Storage::retyped(int_column(columns[0]), type_));
    for (const std::vector<std::int64_t>& numbers : std::span(columns).subspan(1)) {
      ranked.add(int_column(numbers));
    }
    on_batch(ranked, groups);
    groups.clear();
    std::ranges::for_each(columns, &std::vector<std::int64_t>::clear);
  };
  for_each_group([&](std::uint32_t group, std::span<const Entry> entries) {
    std::int64_t total = 0;
    for (const Entry& entry : entries) {
      total += entry.count();
    }
    std::int64_t below = 0;
    const auto first =
        static_cast<std::int64_t>(static_cast<double>(total - 1) * quantile.value_or(0));
    const std::int64_t last = quantile ? first + 1 : total;
    std::optional<std::uint64_t> previous;
    for (std::size_t i = 0; i < entries.size() && below <= last; below += entries[i++].count()) {
      if (below + entries[i].count() <= first) {
        continue;
      }
      if (std::exchange(previous, entries[i].key()) == entries[i].key()) {
        columns[1].back() += entries[i].count();
        continue;
      }
      if (groups.size() == batch_rows) {
        flush();
      }
      groups.push_back(group);
      columns[0].push_back(word_of(entries[i].key(), type_));
      columns[1].push_back(entries[i].count());
      columns[2].push_back(below);
      columns[3].push_back(total);
    }
  });
  if (!groups.empty()) {
    flush();
  }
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
  if (const std::size_t before = entries_.size(); before >= next_fold_) {
    fold();
    // Where few values repeat, folding seldom is enough.
    next_fold_ = entries_.size() > before / 4 * 3 ? 8 * before : 0;
  }
  // Room for as many again pays for the next sort.
  entries_.reserve(std::max<std::size_t>(2 * entries_.size(), 256));
}

inline void ValueCounts::append(std::uint32_t group, std::uint64_t key, std::uint64_t count) {
  if (entries_.size() == entries_.capacity()) [[unlikely]] {
    make_room();
  }
  entries_.push_back({key << 32 | count, std::uint64_t{group} << 32 | key >> 32});
}

void ValueCounts::add(const Column& values, RowSpan groups) {
  const bool is_text = type_ == Type::Text;
  // The pointer owns nothing: the table copies what it keeps.
  const RowList numbers =
      is_text ? texts_.insert(Batch(values.size(), {ColumnPtr(ColumnPtr(), &values)})) : RowList();
  for (std::size_t row = 0; row < groups.size(); ++row) {
    if (!values.is_null(row)) {
      append(groups[row], is_text ? numbers[row] : key_of(Storage::words(values)[row], type_), 1);
    }
  }
}

Column ValueCounts::save(std::size_t groups) {
  const Batch texts = texts_.keys();
  Column states(Type::Text, groups);
  Bytes state;
  for_each_group([&](std::uint32_t group, std::span<const Entry> entries) {
    state.clear();
    std::uint64_t previous = 0;
    for (const Entry& entry : entries) {
      if (type_ == Type::Text) {
        const std::string_view text = texts[0].text(entry.key());
        put_number(state, text.size());
        state += text;
      } else {
        put_number(state, entry.key() - previous);
        previous = entry.key();
      }
      put_number(state, entry.count());
    }
    if (state.size() > most_in_32_bits) {
      throw Error("the distinct values of one group take more than the limit of 4 GiB",
                  "round the values, or group by them and count the groups");
    }
    Storage::cells(states)[group] = Storage::make_cell(states, state);
  });
  return states;
}

void ValueCounts::merge(const Column& states, RowSpan groups) {
  if (type_ == Type::Text) {
    merge_texts(states, groups);
    return;
  }
  for (std::size_t row = 0; row < groups.size(); ++row) {
    std::uint64_t key = 0;
    for (std::string_view state = states.text(row); !state.empty();) {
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
    for (std::string_view state = states.text(row); !state.empty();) {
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
