#include "aggregate/dense_keys.h"

#include <algorithm>

#include "columns/storage.h"
#include "kernels/int_range.h"

namespace quern::detail {

bool DenseKeys::admit(const Column& keys, std::size_t most_keys) {
  constexpr std::uint64_t hopeless_span = std::uint64_t{1} << 36;
  if (least_<greatest_&& static_cast<std::uint64_t>(greatest_) - static_cast<std::uint64_t>(least_)>
          hopeless_span) {
    return false;
  }
  const std::uint64_t room = numbers_.size() - (is_in_use() ? 1 : 0);
  const auto [least, greatest] = IntRange{least_, greatest_}.with(range_of_ints(keys));
  least_ = least;
  greatest_ = greatest;
  const std::uint64_t span =
      static_cast<std::uint64_t>(greatest) - static_cast<std::uint64_t>(least);
  const std::uint64_t lead = static_cast<std::uint64_t>(least) - first_;
  if (lead < room && span < room - lead) {
    return false;
  }
  // It takes more to leave than to enter, and there is room to grow, so that neither happens often.
  const std::uint64_t widest = (is_in_use() ? 16 : 6) * most_keys;
  const std::uint64_t margin = is_in_use() ? span / 2 : span / 32;
  const bool was_in_use = is_in_use();
  numbers_ =
      least <= greatest && span < widest ? RowList(span + 2 * margin + 2, missing) : RowList();
  first_ = static_cast<std::uint64_t>(least) - margin;
  of_null_ = missing;
  return was_in_use || is_in_use();
}

std::size_t DenseKeys::count() const {
  return numbers_.size() - static_cast<std::size_t>(std::ranges::count(numbers_, missing));
}

RowList DenseKeys::find(const Column& keys) const {
  const std::uint64_t* values = Storage::words(keys);
  const std::uint64_t first = first_;
  const std::uint64_t last = numbers_.size() - 1;
  RowList found(keys.size());
  for (std::size_t row = 0; row < found.size(); ++row) {
    found[row] = numbers_[std::min(values[row] - first, last)];
  }
  for (std::size_t row = 0; keys.may_have_nulls() && row < found.size(); ++row) {
    found[row] = keys.is_null(row) ? of_null_ : found[row];
  }
  return found;
}

}  // namespace quern::detail
