#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "aggregate/key_table.h"
#include "aggregate/loose_values.h"

namespace quern::detail {

/// How often each value occurs in each group.
///
/// Values are appended loose. If they prove to repeat they are sorted, and equal ones are folded
/// into one entry, so that memory grows only with the distinct ones. -0 is 0, and nulls are left
/// out.
class ValueCounts {
 public:
  /// From its highest bits: 32 of the group, 64 that sort as the value does, 32 of the count.
  /// A value that occurs more often than that has several entries.
  struct alignas(16) Entry {
    std::uint64_t low;
    std::uint64_t high;

    std::uint32_t group() const { return static_cast<std::uint32_t>(high >> 32); }
    std::uint64_t key() const { return high << 32 | low >> 32; }
    std::uint32_t count() const { return static_cast<std::uint32_t>(low); }
  };

  explicit ValueCounts(Type type) : type_(type) {}

  void add(const Column& values, RowSpan groups);

  /// A text for each group, which `merge` takes.
  Column save(std::size_t groups);
  void merge(const Column& states, RowSpan groups);

  /// Passes on each distinct value once, with its group. The columns are the value, how often it
  /// occurs, how many of the group's values are less unless it is text, and how many the group has.
  /// With a `quantile`, it may leave out all but the two values that this lies between.
  void for_each_batch(const std::function<void(const Batch& ranked, RowSpan groups)>& on_batch,
                      std::optional<double> quantile = std::nullopt);

  std::size_t bytes() const {
    return entries_.capacity() * sizeof(Entry) + loose_.bytes() + texts_.bytes();
  }

 private:
  void append(std::uint32_t group, std::uint64_t key, std::uint64_t count);
  void merge_texts(const Column& states, RowSpan groups);
  void make_room();
  void fold();
  void count_loose();
  bool should_count_loose() const;
  void save_entries(std::span<const Entry> entries, const Batch& texts, Bytes& state) const;

  Type type_;
  std::vector<Entry> entries_;
  std::size_t folded_ = 0;
  LooseValues loose_;
  std::size_t next_check_ = 0;    // of how many loose values
  KeyTable texts_{{Type::Text}};  // A text's key is its number here.
};

/// Where a quantile lies among so many sorted values, counted from 0.
inline double quantile_position(std::int64_t count, double quantile) {
  return static_cast<double>(count - 1) * quantile;
}

}  // namespace quern::detail
