#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "columns/fault.h"
#include "expr/call.h"
#include "quern/aggregator.h"

namespace quern::detail {

struct ByValues;

/// A call of an aggregate function, with its types settled.
struct Aggregate {
  Type type = Type::Null;
  std::vector<ExprPtr> arguments;
  std::function<std::unique_ptr<Aggregator>()> make;
  /// If set, `update` gets one more argument: integers that grow along the order of the rows.
  bool needs_order = false;
  /// As in an Expr. Whoever binds the call sets it.
  Digest operation = {};
  bool is_users = false;
  /// If set, its state is the distinct values of its one argument, as a ValueCounts saves them.
  std::shared_ptr<const ByValues> by_values = {};
  /// Whether its state grows with its rows.
  bool holds_rows = false;
  /// Whether it is shown rows with a null argument, and does not skip them.
  bool handles_nulls = false;
};

/// What an aggregate makes of a group's distinct values. They come in any order and any number of
/// parts, so the group need not fit in memory.
struct ByValues {
  enum class Kind : std::uint8_t { Count, Mode, Quantile, Other };

  Kind kind = Kind::Other;
  Aggregate rest;
  /// The arguments of `rest`, from the columns that `ValueCounts::for_each_batch` gives.
  std::function<Batch(const Batch& ranked)> arguments_of;
  double quantile = 0;
};

using Aggregates = std::map<std::string, std::function<Aggregate(Call&)>, std::less<>>;

/// An Aggregator for which one group's result can fail while the others stand.
class FallibleAggregator : public Aggregator {
 public:
  virtual Column finish_or_fault(Faults& faults) const = 0;

  Column finish() const final {
    Faults faults;
    return finish_or_fault(faults);
  }
};

/// The results of any Aggregator for `groups` groups, checked against the aggregate's type.
ColumnPtr finish(const Aggregate& aggregate, const Aggregator& aggregator, std::size_t groups,
                 Faults& faults);

/// Converts an argument to int64 or float64, and returns which. True counts as 1.
Type convert_to_summand(Call& call, std::size_t i);

/// Each adds one family of built-in aggregates.
void add_sums(Aggregates& aggregates);
void add_extremes(Aggregates& aggregates);
void add_statistics(Aggregates& aggregates);
void add_distributions(Aggregates& aggregates);
void add_repeats(Aggregates& aggregates);
void add_product(Aggregates& aggregates);
void add_string_agg(Aggregates& aggregates);

const Aggregates& built_in_aggregates();

/// A built-in one, for arguments that suit it.
Aggregate aggregate_of(const std::string& name, std::vector<ExprPtr> arguments);

/// The same, of the distinct rows of its arguments.
Aggregate of_distinct(const Aggregate& aggregate);

/// The states of so many groups with no rows.
Batch empty_states(const Aggregate& aggregate, std::size_t groups);

/// The value that lies `share` of the way between two, rounded once.
double interpolate(double below, double above, double share);

}  // namespace quern::detail
