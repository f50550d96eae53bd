#include "exec/join/band.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "plan/build.h"

namespace quern::detail {
namespace {

constexpr std::int64_t least_rank = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t greatest_rank = std::numeric_limits<std::int64_t>::max();

// Integers in the order of the values, or against it. A null matches nothing, and so may have any.
// A fault must stay for the join's own test to find.
std::vector<std::int64_t> ranks_of(const ExprPtr& value, const Batch& rows, bool is_turned,
                                   std::int64_t of_null, std::int64_t of_fault) {
  std::vector<std::int64_t> ranks(rows.rows(), of_fault);
  if (!value) {
    return ranks;
  }
  Faults faults;
  const ColumnPtr values = evaluate(*value, rows, faults);
  for (std::size_t row = 0; row < ranks.size(); ++row) {
    std::int64_t rank = 0;
    if (values->type() == Type::Float64) {
      rank = std::bit_cast<std::int64_t>(values->floats()[row] + 0.0);
      rank ^= rank < 0 ? greatest_rank : 0;
    } else {
      rank = values->ints()[row];
    }
    ranks[row] = values->is_null(row) ? of_null : is_turned ? ~rank : rank;
  }
  for (const Fault& fault : faults) {
    ranks[fault.row] = of_fault;
  }
  return ranks;
}

}  // namespace

std::optional<Band> Band::of(const std::vector<ExprPtr>& conditions, std::size_t left_width,
                             const Batch& right_rows, const JoinTable& table) {
  constexpr std::size_t few_rows = 16;
  std::array<Bound, 2> bounds;  // by whether they are turned
  for (const ExprPtr& condition : conditions) {
    if (condition->shape != Expr::Shape::Less || table.most_matches() <= few_rows) {
      continue;
    }
    for (const bool is_turned : {false, true}) {
      const ExprPtr& left = condition->arguments[is_turned ? 0 : 1];
      const ExprPtr& right = condition->arguments[is_turned ? 1 : 0];
      const std::array used = {columns_in(left), columns_in(right)};
      if (left->type == right->type && left->type != Type::Text && left->type != Type::Null &&
          !used[0].empty() && !used[1].empty() && used[0].back() < left_width &&
          used[1].front() >= left_width) {
        bounds[is_turned ? 1 : 0] = {
            left, moved(right, [&](std::size_t column) { return column - left_width; }), is_turned};
      }
    }
  }
  if (!bounds[0].left && !bounds[1].left) {
    return std::nullopt;
  }
  Band band = bounds[0].left ? Band(table, bounds[0], bounds[1]) : Band(table, bounds[1], {});
  band.sort(
      ranks_of(band.first_.right, right_rows, band.first_.is_turned, greatest_rank, least_rank),
      ranks_of(band.second_.right, right_rows, false, least_rank, greatest_rank));
  return band;
}

void Band::sort(const std::vector<std::int64_t>& starts, const std::vector<std::int64_t>& ends) {
  for (std::uint32_t key = 0; key < table_->keys(); ++key) {
    const RowSpan own = table_->rows_of(key);
    const auto first = rows_.insert(rows_.end(), own.begin(), own.end());
    std::ranges::stable_sort(first, rows_.end(), {},
                             [&](std::uint32_t row) { return starts[row]; });
    std::int64_t latest = least_rank;
    for (auto row = first; row != rows_.end(); ++row) {
      latest = std::max(latest, ends[*row]);
      starts_.push_back(starts[*row]);
      latest_ends_.push_back(latest);
    }
  }
}

void Band::narrow(const Batch& left_rows, std::vector<RowSpan>& candidates) const {
  const auto most_starts =
      ranks_of(first_.left, left_rows, first_.is_turned, least_rank, greatest_rank);
  const auto least_ends = ranks_of(second_.left, left_rows, false, greatest_rank, least_rank);
  for (std::size_t row = 0; row < candidates.size(); ++row) {
    const std::size_t count = candidates[row].size();
    if (count == 0) {
      continue;
    }
    const std::size_t first = table_->place_of(candidates[row]);
    const auto starts = std::span(starts_).subspan(first, count);
    const auto end = static_cast<std::size_t>(std::ranges::upper_bound(starts, most_starts[row]) -
                                              starts.begin());
    const auto ends = std::span(latest_ends_).subspan(first, end);
    const auto begin =
        static_cast<std::size_t>(std::ranges::lower_bound(ends, least_ends[row]) - ends.begin());
    if (4 * (end - begin) < count) {  // or sorting them again would cost more than it saves
      candidates[row] = RowSpan(rows_).subspan(first + begin, end - begin);
    }
  }
}

}  // namespace quern::detail
