#include "shuffle/leaders.h"

#include <algorithm>

#include "shuffle/sort.h"

namespace quern::detail {
namespace {

// Puts a value in the place of the greatest.
void replace_top(std::span<std::uint64_t> heap, std::uint64_t value) {
  std::size_t at = 0;
  for (std::size_t child = 1; child < heap.size(); at = child, child = 2 * at + 1) {
    child += child + 1 < heap.size() && heap[child + 1] > heap[child] ? 1U : 0U;
    if (heap[child] <= value) {
      break;
    }
    heap[at] = heap[child];
  }
  heap[at] = value;
}

}  // namespace

Leaders::Leaders(const SortKeys& keys, SortKey along, std::uint64_t count, std::size_t most_bytes)
    : along_(along), most_bytes_(most_bytes) {
  const std::size_t new_series = keys.empty() ? 1 : batch_rows;
  const bool fits = count <= most_bytes / sizeof(std::uint64_t) / new_series;
  count_ = fits && keys.size() <= KeyTable::max_columns ? count : 0;
  for (const SortKey& key : keys) {
    keys_.push_back(key.column);
  }
}

RowList Leaders::series_of(const Batch& rows) {
  if (keys_.empty()) {
    heaps_.resize(count_, ~std::uint64_t{0});
    return RowList(rows.rows());
  }
  const Batch keys = pick_columns(rows, keys_);
  if (!series_) {
    std::vector<Type> types;
    for (const ColumnPtr& column : keys.columns()) {
      types.push_back(column->type());
    }
    series_.emplace(std::move(types));
  }
  RowList numbers = series_->insert(keys);
  heaps_.resize(series_->size() * count_, ~std::uint64_t{0});
  return numbers;
}

Batch Leaders::admit(const Batch& rows) {
  if (count_ == 0 || pause_ != 0) {
    pause_ -= std::min(pause_, rows.rows());
    return rows;
  }
  const RowList series = series_of(rows);
  const std::vector<std::uint64_t> digits = leading_digits(rows[along_.column], along_);
  RowList kept(rows.rows());
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < series.size(); ++row) {
    kept[count] = row;
    count += digits[row] <= heaps_[series[row] * count_] ? 1U : 0U;
  }
  kept.resize(count);
  std::erase_if(kept, [&](std::uint32_t row) {
    const std::span heap(&heaps_[series[row] * count_], count_);
    const bool is_late = digits[row] > heap[0];
    if (!is_late) {
      replace_top(heap, digits[row]);
    }
    return is_late;
  });
  seen_ += rows.rows();
  dropped_ += rows.rows() - kept.size();
  if (series_ && series_->bytes() + heaps_.size() * sizeof(heaps_[0]) > most_bytes_) {
    pause_ = dropped_ < seen_ / 4 ? 8 * seen_ : 0;
    seen_ = dropped_ = 0;
    series_.reset();
    heaps_.clear();
  }
  return kept.size() == rows.rows() ? rows : take(rows, kept);
}

}  // namespace quern::detail
