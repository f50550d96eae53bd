#pragma once

#include <atomic>
#include <functional>
#include <vector>

#include "aggregate/key_table.h"

namespace quern::detail {

/// The rows of a join's right side, by key. A key with a null matches nothing.
class JoinTable {
 public:
  /// A right row of `rows()` stands for none.
  using OnPairs = std::function<void(RowSpan left, RowSpan right)>;

  /// How many of its matches a left row is passed on with.
  enum class Pairs : std::uint8_t { All, First, None };

  JoinTable(const Batch& keys, std::vector<Type> types, Pairs pairs = Pairs::All);

  std::size_t rows() const { return numbers_.size(); }
  /// The most pairs that one left row can give.
  std::size_t most_matches() const { return pairs_ == Pairs::All ? most_matches_ : 1; }

  /// Passes on the matches of left rows, in their order and a batch at a time. Sets `is_matched`
  /// for each that has one. If `keeps_unmatched`, rows for which it stays unset are passed on too.
  /// For many threads.
  void match(const Batch& keys, std::vector<bool>& is_matched, bool keeps_unmatched,
             const OnPairs& on_pairs);

  /// Whether any left row has matched this right row.
  bool was_matched(std::size_t row) const {
    return numbers_[row] != KeyTable::missing &&
           was_matched_[numbers_[row]].load(std::memory_order_relaxed);
  }

 private:
  Pairs pairs_;
  KeyTable keys_;
  RowList numbers_;  // of each row's key
  RowList by_key_;   // the rows of key k are those from `offsets_[k]` up to `offsets_[k + 1]`
  RowList offsets_;
  std::vector<std::atomic<bool>> was_matched_;
  std::size_t most_matches_ = 0;
};

}  // namespace quern::detail
