#include "series/asof.h"

#include <algorithm>
#include <limits>

#include "expr/loops.h"

namespace quern::detail {

struct AsofRows::Matches {
  RowList left;
  RowList right;         // for each left row; 0 where the next two say otherwise
  RowList with_earlier;  // places in `left` whose match precedes the slice
  RowList with_none;
};

AsofRows::AsofRows(Side left, Side right, AsofRule rule)
    : sides_{std::move(left), std::move(right)}, rule_(rule), time_(sides_[0].keys.size() - 1) {
  for (const std::size_t key : sides_[0].keys) {
    types_.push_back(sides_[0].types[key]);
  }
  types_.push_back(Type::Int64);
  assign_slots(0);
  assign_slots(1);
}

void AsofRows::assign_slots(std::size_t side) {
  const Side& own = sides_[side];
  slots_[side].resize(own.types.size());
  std::array next{time_ + 2, time_ + 2};  // for words and for text
  for (std::size_t column = 0; column < own.types.size(); ++column) {
    if (const auto key = std::ranges::find(own.keys, column); key != own.keys.end()) {
      slots_[side][column] = static_cast<std::size_t>(key - own.keys.begin());
    } else if (own.wanted[column]) {
      const Type type = own.types[column] == Type::Text ? Type::Text : Type::Int64;
      std::size_t& slot = next[type == Type::Text ? 1 : 0];
      while (slot < types_.size() && types_[slot] != type) {
        ++slot;
      }
      types_.resize(std::max(types_.size(), slot + 1), type);
      slots_[side][column] = slot++;
    }
  }
}

Batch AsofRows::mix(const Batch& rows, bool is_right) const {
  const std::size_t side = is_right ? 1 : 0;
  std::vector<ColumnPtr> columns(types_.size());
  for (std::size_t i = 0; i <= time_; ++i) {
    columns[i] = rows.columns()[sides_[side].keys[i]];
  }
  // At one time, the side with negative numbers sorts first.
  const std::int64_t sign =
      is_right != rule_.is_strict ? std::numeric_limits<std::int64_t>::min() : 0;
  const std::int64_t flip =
      is_right && rule_.takes_first ? std::numeric_limits<std::int64_t>::max() : 0;
  columns[time_ + 1] =
      share(map_values<std::int64_t>(Type::Int64, *rows.columns().back(),
                                     [=](std::int64_t number) { return (number ^ flip) | sign; }));
  for (std::size_t column = 0; column < slots_[side].size(); ++column) {
    if (const std::size_t slot = slots_[side][column]; slot > time_) {
      const ColumnPtr& values = rows.columns()[column];
      columns[slot] =
          values->type() == types_[slot] ? values : share(Storage::retyped(*values, types_[slot]));
    }
  }
  for (std::size_t slot = 0; slot < columns.size(); ++slot) {
    if (!columns[slot]) {
      columns[slot] = share(Column(types_[slot], rows.rows()));
    }
  }
  return Batch(rows.rows(), std::move(columns));
}

Batch AsofRows::last_right(const Batch& mixed) const {
  for (std::size_t row = mixed.rows(); row-- > 0;) {
    if (is_right(values_of<std::int64_t>(*mixed.columns()[time_ + 1])[row])) {
      return slice(mixed, row, 1);
    }
  }
  return {};
}

bool AsofRows::is_near(const Batch& right, std::size_t right_row, const Batch& left,
                       std::size_t row) const {
  return !rule_.tolerance || Storage::words(*left.columns()[time_])[row] -
                                     Storage::words(*right.columns()[time_])[right_row] <=
                                 *rule_.tolerance;
}

AsofRows::Matches AsofRows::find_matches(const Batch& mixed, const Batch& before) const {
  const SortKeys keys = leading_keys(time_);
  RowList starts = key_starts(mixed, keys);
  starts.push_back(static_cast<std::uint32_t>(mixed.rows()));
  const auto* numbers = values_of<std::int64_t>(mixed[time_ + 1]);
  const Column& times = mixed[time_];
  Matches matches;
  for (std::size_t series = 0; series + 1 < starts.size(); ++series) {
    const std::uint32_t begin = starts[series];
    const bool has_null_key = std::ranges::any_of(
        keys, [&](const SortKey& key) { return mixed[key.column].is_null(begin); });
    const bool goes_on =
        series == 0 && before.rows() != 0 && compare_rows(before, 0, mixed, 0, keys) == 0;
    std::optional<std::uint32_t> last;
    for (std::uint32_t row = begin; row < starts[series + 1]; ++row) {
      if (is_right(numbers[row])) {
        last = row;
        continue;
      }
      // Null times sort last, so a right row with one precedes no left row that can match.
      const bool is_matched =
          !has_null_key && !times.is_null(row) &&
          (last ? is_near(mixed, *last, mixed, row) : goes_on && is_near(before, 0, mixed, row));
      if (!is_matched || !last) {
        (is_matched ? matches.with_earlier : matches.with_none)
            .push_back(static_cast<std::uint32_t>(matches.left.size()));
      }
      matches.left.push_back(row);
      matches.right.push_back(last.value_or(0));
    }
  }
  return matches;
}

Batch AsofRows::match(const Batch& mixed, const Batch& before, std::size_t& unmatched) const {
  const Matches matches = find_matches(mixed, before);
  unmatched += matches.with_none.size();
  Batch joined(matches.left.size());
  for (std::size_t side = 0; side < sides_.size(); ++side) {
    for (std::size_t column = 0; column < slots_[side].size(); ++column) {
      if (!sides_[side].wanted[column]) {
        joined.add(nullptr);
        continue;
      }
      const std::size_t slot = slots_[side][column];
      Column values = take(mixed[slot], side == 0 ? matches.left : matches.right);
      if (side == 1) {
        for (const std::uint32_t row : matches.with_earlier) {
          Storage::copy_row(values, row, before[slot], 0);
        }
        for (const std::uint32_t row : matches.with_none) {
          values.set_null(row);
        }
      }
      joined.add(Storage::retyped(std::move(values), sides_[side].types[column]));
    }
  }
  return joined;
}

}  // namespace quern::detail
