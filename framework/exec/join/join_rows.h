#pragma once

// Makes a join's output rows. If the rule gives numbers, each side's batches end with a column of
// them. The right's may be absent, and then its rows' places serve.

#include <atomic>
#include <functional>
#include <map>
#include <vector>

#include "exec/join/band.h"
#include "plan/plan.h"
#include "shuffle/join_table.h"

namespace quern::detail {

struct JoinSide {
  std::vector<Type> types;
  std::vector<std::size_t> keys;
  std::vector<bool> wanted;  ///< in the output
  std::vector<bool> tested;  ///< by the condition
  std::vector<bool> needed;  ///< of its input: those and the keys
};

/// What a Join's plan asks of each pair of rows.
struct JoinRule {
  explicit JoinRule(const Plan& plan);

  const Join& step;
  JoinSide left;
  JoinSide right;
  ExprPtr condition;  ///< a null pointer if there is none
  /// Whether the output ends with the row numbers of both sides, or of the left if it has no pairs.
  bool gives_numbers = false;
};

/// What is known of a batch of left rows, while right rows come in parts.
struct LeftMatches {
  explicit LeftMatches(std::size_t rows) : is_matched(rows) {}

  std::vector<std::uint8_t> is_matched;
  /// Where one match is enough, a pair's fault counts only for a row that has none.
  std::map<std::uint32_t, std::string> faults;
};

/// Joins left rows to some right rows that it holds. For many threads.
class Joiner {
 public:
  /// `origins` are the left rows that the output's rows come from.
  using OnRows = std::function<void(const Batch& rows, RowSpan origins)>;

  /// The rule must outlive it. With no rows, `right_rows` needs no columns.
  Joiner(const JoinRule& rule, Batch right_rows, const Team& team = Team());

  std::size_t right_rows() const { return right_rows_; }
  /// The most rows that one left row can give.
  std::size_t most_matches() const { return rule_.step.gives_pairs() ? table_.most_matches() : 1; }

  /// Passes on the output for left rows, in their order and a batch at a time. `is_last` tells that
  /// no other right rows are to come for these.
  void join(const Batch& left_rows, LeftMatches& matches, bool is_last, const OnRows& on_rows);

  /// Of a join that keeps the right's unmatched rows.
  bool was_matched(std::size_t row) const {
    return was_matched_[row].load(std::memory_order_relaxed);
  }
  void note_matched(std::size_t row) { was_matched_[row].store(true, std::memory_order_relaxed); }
  Batch unmatched(RowSpan right_rows) const;

 private:
  struct Pairs {
    RowList left;
    RowList right;  // `right_rows_` stands for none

    void clear() {
      left.clear();
      right.clear();
    }
  };

  std::vector<RowSpan> candidates_of(const Batch& left_rows, const RowList& numbers) const;
  ColumnPtr test(const Batch& left_rows, const Pairs& pairs, Faults& faults) const;
  std::size_t pair_singly(const RowList& numbers, bool keeps_left, Pairs& pairs) const;
  void give_pairs(const Batch& left_rows, LeftMatches& matches, bool is_last,
                  const OnRows& on_rows);
  void keep_matches(const Batch& left_rows, Pairs& pairs, LeftMatches& matches);
  void seek_matches(const Batch& left_rows, LeftMatches& matches) const;
  void give_left(const Batch& left_rows, const LeftMatches& matches, const OnRows& on_rows) const;
  Batch right_output(RowSpan rows) const;
  Batch output_of(const Batch& left, const Batch& right) const;

  const JoinRule& rule_;
  std::size_t right_rows_;
  Batch rows_;  // and one of nulls, if left rows may lack a match
  JoinTable table_;
  std::optional<Band> band_;
  std::vector<std::atomic<bool>> was_matched_;
};

}  // namespace quern::detail
