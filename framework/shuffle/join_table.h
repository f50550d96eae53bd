#pragma once

#include <vector>

#include "aggregate/key_table.h"

namespace quern::detail {

/// The rows of a join's right side, by key. Many threads may read it.
class JoinTable {
 public:
  /// A null in a key matches nothing, unless `matches_null` is set for its column.
  JoinTable(const Batch& keys, std::vector<Type> types, const std::vector<bool>& matches_null);

  std::size_t most_matches() const { return most_matches_; }

  /// Their numbers are those below this.
  std::size_t keys() const { return keys_.size(); }
  /// How many rows the keys before have, of what `rows_of` gave for a key.
  std::size_t place_of(RowSpan rows) const {
    return static_cast<std::size_t>(rows.data() - by_key_.data());
  }

  /// A number for each row of keys, to give to `rows_of`.
  RowList find(const Batch& keys) const { return keys_.find(keys); }

  /// They ascend.
  RowSpan rows_of(std::uint32_t number) const {
    return number == KeyTable::missing
               ? RowSpan()
               : RowSpan(by_key_.data() + offsets_[number], by_key_.data() + offsets_[number + 1]);
  }

 private:
  KeyTable keys_;
  RowList by_key_;  // the rows of key k are those from `offsets_[k]` up to `offsets_[k + 1]`
  RowList offsets_;
  std::size_t most_matches_ = 0;
};

}  // namespace quern::detail
