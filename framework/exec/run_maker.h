#pragma once

#include "aggregate/combiner.h"
#include "shuffle/runs.h"

namespace quern::detail {

/// Turns one thread's rows into sorted runs of partial results, each with one row for a key.
///
/// Rows are combined in a table, which becomes a run when it is full. It may grow past a run's size
/// if it will soon have all keys. Where few rows share a key the table only adds to the sort's
/// cost, and so rows are sorted first and combined then.
class RunMaker {
 public:
  struct Limits {
    std::size_t run_bytes;
    std::size_t most_table_bytes;
    std::uint64_t expected_rows;
  };

  /// The first two must outlive it.
  RunMaker(const Grouping& grouping, Runs& runs, Limits limits)
      : grouping_(grouping), runs_(runs), limits_(limits), table_(grouping) {}

  /// As those of a Combiner.
  void add(const Batch& batch, const ColumnPtr& order);
  void merge(const Batch& partials);
  void add_empty_group() { table_.add_empty_group(); }

  /// Gives up the partial results that are in no run yet.
  Batch take_partials();

  /// Holds them again, and makes no run of them yet.
  void put_back(const Batch& partials) { table_.merge(partials); }

  /// Of what is in no run yet.
  std::size_t bytes() const { return table_.bytes() + held_.view().bytes(); }

  /// Makes runs of all that it holds.
  void flush();

 private:
  /// It looks at the table whenever that has doubled.
  struct Look {
    double rows = 0;
    double groups = 0;
    double foreseen_groups = 0;
  };

  void add_to_table(const Batch& inputs);
  bool will_saturate();
  Batch take_table();
  void sort_held_rows();
  void choose_way(std::size_t rows, std::size_t groups);

  const Grouping& grouping_;
  Runs& runs_;
  Limits limits_;
  Combiner table_;
  std::size_t rows_in_table_ = 0;
  std::size_t next_look_ = limits_.run_bytes / 4;  // at so many bytes
  Look last_look_;
  BatchBuffer held_;
  std::size_t most_held_rows_ = 0;  // 0 while rows go to the table
};

}  // namespace quern::detail
