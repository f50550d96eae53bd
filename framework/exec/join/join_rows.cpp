#include "exec/join/join_rows.h"

#include <algorithm>

#include "shuffle/partitions.h"

namespace quern::detail {
namespace {

Batch null_rows(const std::vector<Type>& types, const std::vector<bool>& wanted, std::size_t rows) {
  Batch batch(rows);
  for (std::size_t i = 0; i < types.size(); ++i) {
    batch.add(wanted[i] ? share(null_column(types[i], rows)) : nullptr);
  }
  return batch;
}

std::vector<Type> key_types(const JoinSide& side) {
  std::vector<Type> types;
  types.reserve(side.keys.size());
  for (const std::size_t key : side.keys) {
    types.push_back(side.types[key]);
  }
  return types;
}

Batch side_by_side(Batch left, const Batch& right) {
  for (const ColumnPtr& column : right.columns()) {
    left.add(column);
  }
  return left;
}

}  // namespace

std::vector<bool> JoinSide::needed() const {
  std::vector<bool> columns(wanted.begin(), wanted.end() - 1);
  for (const std::size_t key : keys) {
    columns[key] = true;
  }
  return columns;
}

Joiner::Joiner(const JoinSide& left, const JoinSide& right, const Batch& right_rows)
    : left_(left),
      right_(right),
      rows_(right_rows.rows() != 0
                ? right_rows
                : null_rows(right.types, std::vector(right.types.size(), true), 0)),
      table_(pick_columns(rows_, right.keys), key_types(right), left.pairs),
      output_(keep_columns(rows_, right.wanted)) {
  if (left.keeps_unmatched) {
    output_ = concat(std::vector{output_, null_rows(right.types, right.wanted, 1)});
  }
}

void Joiner::join(const Batch& left_rows, std::vector<bool>& is_matched, bool is_last,
                  const OnRows& on_rows) {
  const Batch wanted = keep_columns(left_rows, left_.wanted);
  table_.match(pick_columns(left_rows, left_.keys), is_matched, is_last && left_.keeps_unmatched,
               [&](RowSpan left, RowSpan right) {
                 const bool is_each_once =
                     left.size() == wanted.rows() && std::ranges::adjacent_find(left) == left.end();
                 on_rows(
                     side_by_side(is_each_once ? wanted : take(wanted, left), take(output_, right)),
                     left);
               });
}

Batch Joiner::unmatched(RowSpan right_rows) const {
  std::vector<ColumnPtr> columns =
      null_rows(left_.types, left_.wanted, right_rows.size()).columns();
  for (std::size_t i = 0; i < left_.keys.size(); ++i) {
    if (ColumnPtr& key = columns[left_.keys[i]]) {
      key = share(take(rows_[right_.keys[i]], right_rows));
    }
  }
  return side_by_side(Batch(right_rows.size(), std::move(columns)), take(output_, right_rows));
}

}  // namespace quern::detail
