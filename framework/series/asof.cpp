#include "series/asof.h"

#include <algorithm>
#include <limits>

#include "columns/search.h"
#include "expr/loops.h"

namespace quern::detail {

namespace {

ColumnPtr as_type(const ColumnPtr& column, Type type) {
  return column->type() == type ? column : share(Storage::retyped(*column, type));
}

/// The rows of one key.
struct KeyRows {
  std::uint32_t first;
  std::uint32_t end;
};

// Notes for each left row the last right one that `precedes` it.
template <class Precedes>
void match_series(KeyRows left, KeyRows right, RowList& matches, Precedes precedes) {
  std::uint32_t next = gallop(right.first, left.first < left.end ? right.end : right.first,
                              [&](std::uint32_t i) { return !precedes(i, left.first); });
  for (std::uint32_t row = left.first; row < left.end; ++row) {
    while (next < right.end && precedes(next, row)) {
      ++next;
    }
    matches[row] = next != right.first ? next - 1 : matches[row];
  }
}

}  // namespace

AsofRows::AsofRows(Side left, Side right, AsofRule rule)
    : sides_{std::move(left), std::move(right)}, rule_(rule), time_(sides_[0].keys.size() - 1) {
  for (const std::size_t key : sides_[0].keys) {
    types_.push_back(sides_[0].types[key]);
  }
  types_.push_back(Type::Int64);
  assign_slots(0);
  assign_slots(1);
}

// The floats come first, so that they mostly share slots with floats, and are stored as such.
void AsofRows::assign_slots(std::size_t side) {
  const Side& own = sides_[side];
  slots_[side].resize(own.types.size());
  RowList columns = all_rows(own.types.size());
  std::ranges::stable_partition(columns,
                                [&](std::size_t i) { return own.types[i] == Type::Float64; });
  std::array next{time_ + 2, time_ + 2};  // for words and for text
  for (const std::size_t column : columns) {
    const Type type = own.types[column];
    if (const auto key = std::ranges::find(own.keys, column); key != own.keys.end()) {
      slots_[side][column] = static_cast<std::size_t>(key - own.keys.begin());
    } else if (own.wanted[column]) {
      std::size_t& slot = next[type == Type::Text ? 1 : 0];
      while (slot < types_.size() && (types_[slot] == Type::Text) != (type == Type::Text)) {
        ++slot;
      }
      types_.resize(std::max(types_.size(), slot + 1), type);
      types_[slot] = types_[slot] == type && type != Type::Null ? type : Type::Int64;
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
      columns[slot] = as_type(rows.columns()[column], types_[slot]);
    }
  }
  for (std::size_t slot = 0; slot < columns.size(); ++slot) {
    if (!columns[slot]) {
      columns[slot] = share(Column(types_[slot], rows.rows()));
    }
  }
  return Batch(rows.rows(), std::move(columns));
}

Batch AsofRows::no_rows() const {
  Batch rows;
  for (const Type type : types_) {
    rows.add(Column(type));
  }
  return rows;
}

std::array<std::vector<Piece>, 2> AsofRows::sides_of(std::vector<Piece> mixed) const {
  std::array<std::vector<Piece>, 2> sides;
  for (Piece& piece : mixed) {
    const std::span numbers = piece.batch[time_ + 1].ints().subspan(piece.begin, piece.count);
    std::int64_t signs = 0;
    for (const std::int64_t number : numbers) {
      signs |= number ^ numbers[0];
    }
    if (signs >= 0) {
      sides[is_right(numbers[0]) ? 1 : 0].push_back(std::move(piece));
      continue;
    }
    std::array<RowList, 2> rows;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      rows[is_right(numbers[i]) ? 1 : 0].push_back(static_cast<std::uint32_t>(piece.begin + i));
    }
    for (std::size_t side = 0; side < sides.size(); ++side) {
      sides[side].push_back({take(piece.batch, rows[side]), 0, rows[side].size()});
    }
  }
  return sides;
}

// A row with no match gets the number of right rows.
RowList AsofRows::find_matches(const Batch& left, const Batch& right) const {
  const auto none = static_cast<std::uint32_t>(right.rows());
  const SortKeys all_keys = sort_keys();
  const std::span keys = std::span(all_keys).first(time_);
  const Column& times = left[time_];
  const bool are_plain = holds_ints(times.type()) && !right[time_].may_have_nulls();
  const auto* const early = values_of<std::int64_t>(right[time_]);
  const auto* const late = values_of<std::int64_t>(times);
  RowList matches(left.rows(), none);
  RowList starts = key_starts(left, keys);
  starts.push_back(static_cast<std::uint32_t>(left.rows()));
  KeyRows theirs{0, 0};
  for (std::size_t series = 0; series + 1 < starts.size(); ++series) {
    KeyRows own{starts[series], starts[series + 1]};
    const auto order = [&](std::uint32_t row) {
      return compare_rows(right, row, left, own.first, keys);
    };
    theirs.first = gallop(theirs.end, none, [&](std::uint32_t row) { return order(row) >= 0; });
    theirs.end = gallop(theirs.first, none, [&](std::uint32_t row) { return order(row) > 0; });
    if (std::ranges::any_of(
            keys, [&](const SortKey& key) { return left[key.column].is_null(own.first); })) {
      continue;
    }
    // Null times sort last.
    own.end = gallop(own.first, own.end, [&](std::uint32_t row) { return times.is_null(row); });
    if (!are_plain) {
      match_series(own, theirs, matches, [&](std::uint32_t i, std::uint32_t row) {
        return compare_rows(right, i, left, row, std::span(all_keys).subspan(time_)) < 0;
      });
    } else if (rule_.is_strict) {
      match_series(own, theirs, matches,
                   [=](std::uint32_t i, std::uint32_t row) { return early[i] < late[row]; });
    } else {
      match_series(own, theirs, matches,
                   [=](std::uint32_t i, std::uint32_t row) { return early[i] <= late[row]; });
    }
  }
  for (std::size_t row = 0; rule_.tolerance && row < matches.size(); ++row) {
    if (matches[row] != none &&
        Storage::words(times)[row] - Storage::words(right[time_])[matches[row]] >
            *rule_.tolerance) {
      matches[row] = none;
    }
  }
  return matches;
}

Batch AsofRows::match(const Batch& left, const Batch& right, std::size_t& unmatched) const {
  RowList matches = find_matches(left, right);
  RowList lonely;
  for (std::uint32_t row = 0; row < matches.size(); ++row) {
    if (matches[row] == right.rows()) {
      lonely.push_back(row);
      matches[row] = 0;
    }
  }
  unmatched += lonely.size();
  Batch joined(left.rows());
  for (std::size_t column = 0; column < slots_[0].size(); ++column) {
    joined.add(sides_[0].wanted[column]
                   ? as_type(left.columns()[slots_[0][column]], sides_[0].types[column])
                   : nullptr);
  }
  for (std::size_t column = 0; column < slots_[1].size(); ++column) {
    if (!sides_[1].wanted[column]) {
      joined.add(nullptr);
      continue;
    }
    const Column& slot = right[slots_[1][column]];
    Column values = right.rows() != 0 ? take(slot, matches) : Column(slot.type(), left.rows());
    for (const std::uint32_t row : lonely) {
      values.set_null(row);
    }
    joined.add(Storage::retyped(std::move(values), sides_[1].types[column]));
  }
  return joined;
}

}  // namespace quern::detail
