#include "connector/dictionary.h"

namespace quern::detail {

ColumnPtr Dictionary::with_null() const {
  const std::scoped_lock lock(mutex_);
  if (!with_null_) {
    Column all = values_;
    all.append_null();
    with_null_ = share(std::move(all));
  }
  return with_null_;
}

ColumnPtr Dictionary::verdicts(const Expr& condition, std::size_t column) const {
  std::vector<ColumnPtr> columns(column + 1);
  columns[column] = with_null();
  const std::scoped_lock lock(mutex_);
  if (const auto known = verdicts_.find(condition.digest); known != verdicts_.end()) {
    return known->second;
  }
  Faults faults;
  const ColumnPtr passes =
      evaluate(condition, Batch(values_.size() + 1, std::move(columns)), faults);
  return verdicts_[condition.digest] = faults.empty() ? passes : nullptr;
}

}  // namespace quern::detail
