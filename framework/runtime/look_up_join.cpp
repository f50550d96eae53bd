#include <algorithm>
#include <numeric>

#include "runtime/engine.h"
#include "runtime/join.h"
#include "runtime/shuffling.h"

namespace quern::detail {
namespace {

// One row. A key that has only nulls is null.
Bounds bounds_of(const Batch& keys) {
  Bounds bounds{Batch(1), Batch(1)};
  for (const ColumnPtr& key : keys.columns()) {
    std::size_t least = 0;
    std::size_t greatest = 0;
    for (std::size_t row = 1; row < keys.rows(); ++row) {
      if (!key->is_null(row)) {
        least = key->is_null(least) || compare_values(*key, row, *key, least) < 0 ? row : least;
        greatest = key->is_null(greatest) || compare_values(*key, row, *key, greatest) > 0
                       ? row
                       : greatest;
      }
    }
    bounds.least.add(repeat(*key, least, 1));
    bounds.greatest.add(repeat(*key, greatest, 1));
  }
  return bounds;
}

}  // namespace

bool suits_look_up(Engine& engine, const SortedRows& left, const SortedRows& right) {
  constexpr std::uint64_t row_bytes = 32;
  constexpr std::uint64_t most_passes = 4;
  constexpr std::size_t most_samples = 256;
  const std::uint64_t rows = std::reduce(right.rows.begin(), right.rows.end());
  const std::size_t step = left.rows.size() / most_samples + 1;
  std::uint64_t read = 0;
  for (std::size_t ours = 0; ours < left.rows.size(); ours += step) {
    for (std::size_t theirs = 0; theirs < right.rows.size(); ++theirs) {
      read += overlap(left.bounds, ours, right.bounds, theirs) ? right.rows[theirs] * step : 0;
    }
  }
  return rows * row_bytes > engine.workspace().table_bytes && read <= most_passes * rows;
}

void look_up_join(JoinRun& run, const SortedRows& right) {
  const std::vector<bool> needed = run.right.needed();
  std::vector<Type> types(run.left.keys.size());
  std::ranges::transform(run.left.keys, types.begin(),
                         [&](std::size_t key) { return run.left.types[key]; });
  const auto join_split = [&](const Task& task, const Batch& left) {
    const Batch keys = pick_columns(left, run.left.keys);
    KeyTable sought(types);
    sought.insert(keys);
    BatchBuffer found;
    right.look_up(bounds_of(keys), needed, [&](const Batch& rows) {
      const RowList numbers = sought.find(pick_columns(rows, run.right.keys));
      RowList kept = all_rows(rows.rows());
      std::erase_if(kept, [&](std::uint32_t row) { return numbers[row] == KeyTable::missing; });
      Batch matching = take(keep_columns(rows, needed), kept);
      matching.add(nullptr);  // The order needs no numbers.
      found.append(matching);
    });
    std::vector<bool> is_matched(left.rows());
    Joiner(run.left, run.right, found.view())
        .join(left, is_matched, true,
              [&](const Batch& rows, RowSpan) { push(run.consumer, task, rows); });
  };
  for_whole_splits(run.engine, run.left_input,
                   {run.left.needed(), no_limit, run.demand.needs_order}, run.consumer, join_split);
}

}  // namespace quern::detail
