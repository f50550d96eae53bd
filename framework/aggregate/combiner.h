#pragma once

#include <memory>
#include <vector>

#include "aggregate/aggregates.h"
#include "aggregate/key_table.h"

namespace quern::detail {

/// A grouping whose types are settled.
struct Grouping {
  std::vector<ExprPtr> keys;
  std::vector<Aggregate> aggregates;
};

/// Groups and aggregates the rows that one thread sees.
class Combiner {
 public:
  /// `grouping` must outlive it.
  explicit Combiner(const Grouping& grouping);

  /// Throws a RowError for the first row whose keys or arguments cannot be computed.
  void add(const Batch& batch, const ColumnPtr& order);

  /// Adds what `inputs_of` gave.
  void add_inputs(const Batch& inputs);

  /// Adds what `take_partials` gave.
  void merge(const Batch& partials);

  /// Makes the one group of a grouping with no keys exist, even with no rows.
  void add_empty_group();

  std::size_t groups() const { return groups_.size(); }
  std::size_t bytes() const;

  /// Partial results, a row a group: the keys, then the states. Leaves the combiner empty.
  Batch take_partials();

 private:
  void reset();

  const Grouping& grouping_;
  KeyTable groups_;
  std::vector<std::unique_ptr<Aggregator>> aggregators_;
};

/// The keys of rows, and then the arguments of each aggregate. It ends before the first row for
/// which one cannot be computed.
Batch inputs_of(const Grouping& grouping, const Batch& batch, const ColumnPtr& order,
                Faults& faults);

/// Partial results from such inputs, which are sorted by key. `starts` has each key's first row.
Batch partials_of_sorted(const Grouping& grouping, const Batch& inputs, RowSpan starts);

/// From partials, a row a key, in the order of each key's first row.
Batch combine_partials(const Grouping& grouping, const Batch& partials);

/// From partials that are sorted by key, a row a key: the keys, then the aggregates' results.
Batch finish_partials(const Grouping& grouping, const Batch& partials, Faults& faults);

}  // namespace quern::detail
