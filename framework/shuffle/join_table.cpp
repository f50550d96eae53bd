#include "shuffle/join_table.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "columns/storage.h"

namespace quern::detail {

JoinTable::JoinTable(const Batch& keys, const std::vector<Type>& types,
                     const std::vector<bool>& matches_null, const Team& team)
    : keys_(types) {
  const bool may_be_dense = DenseKeys::suits(types) && !keys[0].may_have_nulls();
  if (!may_be_dense || !place_unique_integers(keys[0], team)) {
    RowList numbers = keys_.insert(keys);
    bool lists_rows = keys_.size() < numbers.size();
    for (std::size_t i = 0; i < matches_null.size(); ++i) {
      const Column& column = keys[i];
      for (std::size_t row = 0; column.may_have_nulls() && !matches_null[i] && row < numbers.size();
           ++row) {
        numbers[row] = column.is_null(row) ? KeyTable::missing : numbers[row];
        lists_rows = true;
      }
    }
    if (lists_rows) {
      list_rows(numbers);
      return;
    }
  }
  by_key_ = all_rows(keys.rows());
  most_matches_ = std::min<std::size_t>(keys.rows(), 1);
}

// All threads write rows at their keys' places. The keys are unique if as many places are then
// full.
bool JoinTable::place_unique_integers(const Column& keys, const Team& team) {
  constexpr std::size_t stretch = 1 << 16;
  constexpr std::size_t lead = 16;
  // Unlike a grouping's, this array never grows, and it spares a copy of the keys.
  places_.admit(keys, 2 * keys.size());
  const std::uint64_t* values = Storage::words(keys);
  const std::size_t rows = keys.size();
  if (places_.is_in_use() && places_.bytes() / sizeof(std::uint32_t) >= rows) {
    team.for_each((rows + stretch - 1) / stretch, [&](std::size_t task, std::size_t) {
      for (std::size_t row = task * stretch; row < std::min((task + 1) * stretch, rows); ++row) {
        __builtin_prefetch(&places_.number_of(values[std::min(row + lead, rows - 1)], false));
        std::atomic_ref(places_.number_of(values[row], false))
            .store(static_cast<std::uint32_t>(row), std::memory_order_relaxed);
      }
    });
    if (places_.count() == rows) {
      return true;
    }
  }
  places_ = {};
  return false;
}

void JoinTable::list_rows(const RowList& numbers) {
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
