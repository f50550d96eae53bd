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

Type convert_to_summand(Call& call, std::size_t i) {
  if (call.type(i) == Type::Bool) {
    call.cast(i, Type::Int64);
  }
  return call.convert_to_number(i);
}

Aggregates built_in_aggregates() {
  Aggregates aggregates;
  add_sums(aggregates);
  add_extremes(aggregates);
  add_statistics(aggregates);
  add_distributions(aggregates);
  add_repeats(aggregates);
  return aggregates;
}

}  // namespace quern::detail
