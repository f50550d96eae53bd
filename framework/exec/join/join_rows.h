#pragma once

// Makes a join's output rows. Each side's batches end with a column of row numbers, and an output
// row is a left row and then a right one.

#include <functional>
#include <vector>

#include "shuffle/join_table.h"

namespace quern::detail {

struct JoinSide {
  std::vector<Type> types;
  std::vector<std::size_t> keys;
  std::vector<bool> wanted;  ///< in the output
  bool keeps_unmatched = false;
  /// Of the left side.
  JoinTable::Pairs pairs = JoinTable::Pairs::All;

  /// The columns that its input must give, which has none of row numbers.
  std::vector<bool> needed() const;
};

/// Joins left rows to some right rows that it holds.
class Joiner {
 public:
  /// `origins` are the left rows that the output's rows come from.
  using OnRows = std::function<void(const Batch& rows, RowSpan origins)>;

  /// The sides must outlive it. With no rows, `right_rows` needs no columns.
  Joiner(const JoinSide& left, const JoinSide& right, const Batch& right_rows);

  const JoinTable& table() const { return table_; }

  /// As JoinTable::match. `is_last` tells that no other right rows are to come for these.
  void join(const Batch& left_rows, std::vector<bool>& is_matched, bool is_last,
            const OnRows& on_rows);

  /// Right rows that matched nothing. Their keys take the place of the left's.
  Batch unmatched(RowSpan right_rows) const;

 private:
  const JoinSide& left_;
  const JoinSide& right_;
  Batch rows_;
  JoinTable table_;
  Batch output_;  // the wanted columns, and a last row of nulls if left rows may lack a match
};

}  // namespace quern::detail
