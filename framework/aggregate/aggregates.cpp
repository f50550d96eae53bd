#include "aggregate/aggregates.h"

#include "columns/rows.h"

namespace quern::detail {

ColumnPtr finish(const Aggregate& aggregate, const Aggregator& aggregator, std::size_t groups,
                 Faults& faults) {
  const auto* fallible = dynamic_cast<const FallibleAggregator*>(&aggregator);
  const Batch result(groups, {share(fallible != nullptr ? fallible->finish_or_fault(faults)
                                                        : aggregator.finish())});
  return admit(result, {{"its result", aggregate.type}}, "an aggregator").columns()[0];
}

Aggregates built_in_aggregates() {
  Aggregates aggregates;
  add_sums(aggregates);
  return aggregates;
}

}  // namespace quern::detail
