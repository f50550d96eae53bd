#include "shuffle/join_table.h"

#include <algorithm>
#include <numeric>

namespace quern::detail {

JoinTable::JoinTable(const Batch& keys, std::vector<Type> types,
                     const std::vector<bool>& matches_null)
    : keys_(std::move(types)) {
  RowList numbers = keys_.insert(keys);
  for (std::size_t i = 0; i < matches_null.size(); ++i) {
    const Column& column = keys[i];
    for (std::size_t row = 0; column.may_have_nulls() && !matches_null[i] && row < numbers.size();
         ++row) {
      numbers[row] = column.is_null(row) ? KeyTable::missing : numbers[row];
    }
  }
  offsets_.resize(keys_.size() + 2);
  for (const std::uint32_t number : numbers) {
    if (number != KeyTable::missing) {
      most_matches_ = std::max<std::size_t>(most_matches_, ++offsets_[number + 2]);
    }
  }
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  by_key_.resize(offsets_.back());
  for (std::uint32_t row = 0; row < numbers.size(); ++row) {
    if (numbers[row] != KeyTable::missing) {
      by_key_[offsets_[numbers[row] + 1]++] = row;
    }
  }
}

}  // namespace quern::detail
