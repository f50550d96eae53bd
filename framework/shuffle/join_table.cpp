#include "shuffle/join_table.h"

#include <algorithm>
#include <numeric>

namespace quern::detail {

JoinTable::JoinTable(const Batch& keys, std::vector<Type> types, Pairs pairs)
    : pairs_(pairs),
      keys_(std::move(types)),
      numbers_(keys_.insert(keys)),
      offsets_(keys_.size() + 2),
      was_matched_(keys_.size()) {
  for (const ColumnPtr& column : keys.columns()) {
    for (std::size_t row = 0; column->may_have_nulls() && row < rows(); ++row) {
      numbers_[row] = column->is_null(row) ? KeyTable::missing : numbers_[row];
    }
  }
  for (const std::uint32_t number : numbers_) {
    if (number != KeyTable::missing) {
      most_matches_ = std::max<std::size_t>(most_matches_, ++offsets_[number + 2]);
    }
  }
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  by_key_.resize(offsets_.back());
  for (std::uint32_t row = 0; row < rows(); ++row) {
    if (numbers_[row] != KeyTable::missing) {
      by_key_[offsets_[numbers_[row] + 1]++] = row;
    }
  }
}

void JoinTable::match(const Batch& keys, std::vector<bool>& is_matched, bool keeps_unmatched,
                      const OnPairs& on_pairs) {
  const RowList numbers = keys_.find(keys);
  const std::size_t room = std::max(batch_rows, numbers.size());
  RowList left(room);
  RowList right(room);
  std::size_t count = 0;
  const auto add = [&](std::uint32_t left_row, std::uint32_t right_row) {
    left[count] = left_row;
    right[count] = right_row;
    if (++count == room) {
      on_pairs(left, right);
      count = 0;
    }
  };
  for (std::uint32_t row = 0; row < numbers.size(); ++row) {
    const std::uint32_t number = numbers[row];
    if (number != KeyTable::missing && offsets_[number] != offsets_[number + 1]) {
      const std::uint32_t end =
          pairs_ == Pairs::All
              ? offsets_[number + 1]
              : offsets_[number] + (pairs_ == Pairs::First && !is_matched[row] ? 1 : 0);
      for (std::uint32_t i = offsets_[number]; i < end; ++i) {
        add(row, by_key_[i]);
      }
      is_matched[row] = true;
      if (!was_matched_[number].load(std::memory_order_relaxed)) {
        was_matched_[number].store(true, std::memory_order_relaxed);
      }
    } else if (keeps_unmatched && !is_matched[row]) {
      add(row, static_cast<std::uint32_t>(rows()));
    }
  }
  if (count != 0) {
    on_pairs(RowSpan(left).first(count), RowSpan(right).first(count));
  }
}

}  // namespace quern::detail
