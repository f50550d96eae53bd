#include <algorithm>

#include "exec/join/join.h"
#include "exec/shuffling.h"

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

// Passes on, in order, at least the right rows whose keys lie within the one row of `range`.
void look_up(const JoinRun& run, const PickedFrom& right, const Bounds& range,
             const std::function<void(const Batch&)>& on_rows) {
  const std::size_t width = right.schema->size();
  const auto spread = [&](const Batch& keys) {
    std::vector<ColumnPtr> columns(width);
    for (std::size_t i = 0; i < run.rule.right.keys.size(); ++i) {
      columns[right.columns[run.rule.right.keys[i]]] = keys.columns()[i];
    }
    return Batch(keys.rows(), std::move(columns));
  };
  std::vector<bool> wanted(width);
  for (std::size_t i = 0; const bool is_needed : run.rule.right.needed) {
    wanted[right.columns[i]] = wanted[right.columns[i]] || is_needed;
    ++i;
  }
  Collector collector(
      [&](const Task&, const Batch& rows) { on_rows(pick_columns(rows, right.columns)); });
  scan_range(run.job, *right.schema, *right.read, {spread(range.least), spread(range.greatest)},
             wanted, collector);
}

}  // namespace

void look_up_join(JoinRun& run, const PickedFrom& right) {
  const std::vector<bool> needed = run.rule.right.needed;
  std::vector<Type> types(run.rule.left.keys.size());
  std::ranges::transform(run.rule.left.keys, types.begin(),
                         [&](std::size_t key) { return run.rule.left.types[key]; });
  const auto join_split = [&](const Task& task, const Batch& left) {
    const Batch keys = pick_columns(left, run.rule.left.keys);
    KeyTable sought(types);
    sought.insert(keys);
    BatchBuffer found;
    look_up(run, right, bounds_of(keys), [&](const Batch& rows) {
      const RowList numbers = sought.find(pick_columns(rows, run.rule.right.keys));
      RowList kept = all_rows(rows.rows());
      std::erase_if(kept, [&](std::uint32_t row) { return numbers[row] == KeyTable::missing; });
      Batch matching = take(keep_columns(rows, needed), kept);
      matching.add(nullptr);  // The order needs no numbers.
      found.append(matching);
    });
    LeftMatches matches(left.rows());
    Joiner(run.rule, found.view()).join(left, matches, true, [&](const Batch& rows, RowSpan) {
      push(run.consumer, task, rows);
    });
  };
  for_whole_splits(run.job, run.left_input, run.rule.left.needed, run.consumer, join_split);
}

}  // namespace quern::detail
