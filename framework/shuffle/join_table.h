#pragma once

#include <vector>

#include "aggregate/key_table.h"
#include "cluster/team.h"

namespace quern::detail {

/// The rows of a join's right side, by key. Many threads may read it.
class JoinTable {
 public:
  static constexpr std::size_t most_rows = std::size_t{1} << 30;
  /// At most, beside a copy of the keys.
  static constexpr std::size_t bytes_per_row = 48;

  /// A null in a key matches nothing, unless `matches_null` is set for its column.
  JoinTable(const Batch& keys, const std::vector<Type>& types,
            const std::vector<bool>& matches_null, const Team& team);

  std::size_t most_matches() const { return most_matches_; }

  /// Their numbers are those below this.
  std::size_t keys() const { return is_unique() ? by_key_.size() : keys_.size(); }
  /// How many rows the keys before have, of what `rows_of` gave for a key.
  std::size_t place_of(RowSpan rows) const {
    return static_cast<std::size_t>(rows.data() - by_key_.data());
  }

  /// A number for each row of keys, to give to `rows_of`.
  RowList find(const Batch& keys) const {
    return places_.is_in_use() ? places_.find(keys[0]) : keys_.find(keys);
  }

  /// They ascend.
  RowSpan rows_of(std::uint32_t number) const {
    if (number == KeyTable::missing) {
      return {};
    }
    return is_unique()
               ? RowSpan(by_key_.data() + number, 1)
               : RowSpan(by_key_.data() + offsets_[number], by_key_.data() + offsets_[number + 1]);
  }

  /// The first of those, or `KeyTable::missing`.
  std::uint32_t first_row_of(std::uint32_t number) const {
    if (is_unique()) {
      return number;
    }
    const RowSpan rows = rows_of(number);
    return rows.empty() ? KeyTable::missing : rows[0];
  }

 private:
  /// Each row has a key of its own, whose number is the row's.
  bool is_unique() const { return offsets_.empty(); }
  bool place_unique_integers(const Column& keys, const Team& team);
  void list_rows(const RowList& numbers);

  KeyTable keys_;
  DenseKeys places_;  // in place of that, if it is in use
  RowList by_key_;    // the rows of key k are those from `offsets_[k]` up to `offsets_[k + 1]`
  RowList offsets_;
  std::size_t most_matches_ = 0;
};

}  // namespace quern::detail
