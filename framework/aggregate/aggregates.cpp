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

const Aggregates& built_in_aggregates() {
  static const Aggregates all = [] {
    Aggregates aggregates;
    for (const auto add : {add_sums, add_extremes, add_statistics, add_distributions, add_repeats,
                           add_product, add_string_agg}) {
      add(aggregates);
    }
    return aggregates;
  }();
  return all;
}

Aggregate aggregate_of(const std::string& name, std::vector<ExprPtr> arguments) {
  const auto script = std::make_shared<const Script>(Script{name});
  const Syntax place{Syntax::Kind::Call, name, {}, script, 0, name.size()};
  Call call(place, std::move(arguments));
  const Digest operation = call.next_operation();
  Aggregate aggregate = built_in_aggregates().at(name)(call);
  aggregate.operation = operation;
  return aggregate;
}

Batch empty_states(const Aggregate& aggregate, std::size_t groups) {
  const std::unique_ptr<Aggregator> aggregator = aggregate.make();
  aggregator->grow(groups);
  return aggregator->save();
}

}  // namespace quern::detail
