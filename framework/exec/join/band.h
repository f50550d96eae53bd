#pragma once

#include <optional>

#include "expr/expr.h"
#include "shuffle/join_table.h"

namespace quern::detail {

/// Narrows the right rows that a left row may match, where a join's conditions compare a value of
/// the one side with a value of the other, as in `l.time between r.start and r.end`.
class Band {
 public:
  /// Nothing if no condition is such, or if few rows share a key. The table must outlive it.
  static std::optional<Band> of(const std::vector<ExprPtr>& conditions, std::size_t left_width,
                                const Batch& right_rows, const JoinTable& table);

  /// Shortens each left row's `candidates`, which are the table's, where that is worth it. Those
  /// that it shortens no longer ascend.
  void narrow(const Batch& left_rows, std::vector<RowSpan>& candidates) const;

 private:
  /// A match has `right` at most `left`, or at least that if it `is_turned`.
  struct Bound {
    ExprPtr left;
    ExprPtr right;
    bool is_turned = false;
  };

  Band(const JoinTable& table, Bound first, Bound second)
      : table_(&table), first_(std::move(first)), second_(std::move(second)) {}

  void sort(const std::vector<std::int64_t>& starts, const std::vector<std::int64_t>& ends);

  const JoinTable* table_;
  Bound first_;
  Bound second_;  // which goes the other way; its expressions may be null pointers
  // The table's rows, with each key's sorted by the first bound; their values of that; and the
  // greatest value of the second bound up to each.
  RowList rows_;
  std::vector<std::int64_t> starts_;
  std::vector<std::int64_t> latest_ends_;
};

}  // namespace quern::detail
