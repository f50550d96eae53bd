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

Aggregates built_in_aggregates();

}  // namespace quern::detail
