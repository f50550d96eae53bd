#include "aggregate/combiner.h"

#include <numeric>
#include <utility>

#include "columns/order.h"

namespace quern::detail {
namespace {

using Aggregators = std::vector<std::unique_ptr<Aggregator>>;

Aggregators make_aggregators(const Grouping& grouping) {
  Aggregators aggregators;
  for (const Aggregate& aggregate : grouping.aggregates) {
    aggregators.push_back(aggregate.make());
  }
  return aggregators;
}

void update_all(const Grouping& grouping, const Aggregators& aggregators, const Batch& inputs,
                RowSpan groups, std::size_t group_count) {
  std::size_t first = grouping.keys.size();
  for (std::size_t i = 0; i < aggregators.size(); ++i) {
    const Aggregate& aggregate = grouping.aggregates[i];
    const std::size_t width = aggregate.arguments.size() + (aggregate.needs_order ? 1 : 0);
    aggregators[i]->grow(group_count);
    aggregators[i]->update(columns_of(inputs, first, width), groups);
    first += width;
  }
}

// Each one's states get the memory of the aggregator before it.
void add_states(Aggregators aggregators, Batch& partials) {
  for (auto& aggregator : aggregators) {
    const Batch states = std::exchange(aggregator, nullptr)->save();
    for (const ColumnPtr& column : states.columns()) {
      if (!column || column->size() != partials.rows()) {
        throw Error("an aggregator did not save one row for each group");
      }
      partials.add(column);
    }
  }
}

RowList groups_from(RowSpan starts, std::size_t rows) {
  RowList groups(rows);
  for (const std::uint32_t start : starts.subspan(starts.empty() ? 0 : 1)) {
    groups[start] = 1;
  }
  std::partial_sum(groups.begin(), groups.end(), groups.begin());
  return groups;
}

// As a KeyTable has its keys.
Column without_minus_zero(Column floats) {
  for (double& value : floats.floats()) {
    value += 0.0;
  }
  return floats;
}

Batch first_keys_of(const Grouping& grouping, const Batch& sorted, RowSpan starts) {
  Batch keys = columns_of(sorted, 0, grouping.keys.size());
  return starts.size() == keys.rows() ? keys : take(keys, starts);
}

}  // namespace

Combiner::Combiner(const Grouping& grouping) : grouping_(grouping), groups_({}) { reset(); }

void Combiner::reset() {
  groups_ = KeyTable(types_of(grouping_.keys));
  aggregators_ = make_aggregators(grouping_);
}

void Combiner::add(const Batch& batch, const ColumnPtr& order) {
  Faults faults;
  add_inputs(inputs_of(grouping_, batch, order, faults));
  if (!faults.empty()) {
    throw RowError(earliest(faults));
  }
}

void Combiner::add_inputs(const Batch& inputs) {
  if (inputs.rows() != 0) {
    const RowList groups = groups_.insert(columns_of(inputs, 0, grouping_.keys.size()));
    update_all(grouping_, aggregators_, inputs, groups, groups_.size());
  }
}

void Combiner::merge(const Batch& partials) {
  const RowList groups = groups_.insert(columns_of(partials, 0, grouping_.keys.size()));
  std::size_t first_state = grouping_.keys.size();
  for (std::size_t i = 0; i < aggregators_.size(); ++i) {
    const std::size_t width = grouping_.aggregates[i].make()->save().columns().size();
    aggregators_[i]->grow(groups_.size());
    aggregators_[i]->merge(columns_of(partials, first_state, width), groups);
    first_state += width;
  }
}

void Combiner::add_empty_group() {
  groups_.insert(Batch(1));
  for (const auto& aggregator : aggregators_) {
    aggregator->grow(groups_.size());
  }
}

std::size_t Combiner::bytes() const {
  std::size_t total = groups_.bytes();
  for (const auto& aggregator : aggregators_) {
    total += aggregator->bytes();
  }
  return total;
}

Batch Combiner::take_partials() {
  Batch partials = groups_.keys();
  Aggregators full = std::move(aggregators_);
  reset();
  add_states(std::move(full), partials);
  return partials;
}

Batch inputs_of(const Grouping& grouping, const Batch& batch, const ColumnPtr& order,
                Faults& faults) {
  Evaluator evaluator(batch);
  Batch inputs = evaluator(grouping.keys, faults);
  for (const Aggregate& aggregate : grouping.aggregates) {
    const Batch arguments = evaluator(aggregate.arguments, faults);
    for (const ColumnPtr& column : arguments.columns()) {
      inputs.add(column);
    }
    if (aggregate.needs_order) {
      inputs.add(order);
    }
  }
  return faults.empty() ? inputs : slice(inputs, 0, earliest(faults).row);
}

Batch partials_of_sorted(const Grouping& grouping, const Batch& inputs, RowSpan starts) {
  Aggregators aggregators = make_aggregators(grouping);
  update_all(grouping, aggregators, inputs, groups_from(starts, inputs.rows()), starts.size());
  Batch partials(starts.size());
  for (const Batch keys = first_keys_of(grouping, inputs, starts);
       const ColumnPtr& key : keys.columns()) {
    partials.add(key->type() == Type::Float64 ? share(without_minus_zero(*key)) : key);
  }
  add_states(std::move(aggregators), partials);
  return partials;
}

Batch combine_partials(const Grouping& grouping, const Batch& partials) {
  Combiner combiner(grouping);
  combiner.merge(partials);
  return combiner.take_partials();
}

Batch finish_partials(const Grouping& grouping, const Batch& partials, Faults& faults) {
  const RowList starts = key_starts(partials, leading_keys(grouping.keys.size()));
  const RowList groups = groups_from(starts, partials.rows());
  Batch results = first_keys_of(grouping, partials, starts);
  std::size_t first_state = grouping.keys.size();
  for (const Aggregate& aggregate : grouping.aggregates) {
    const auto aggregator = aggregate.make();
    const std::size_t width = aggregator->save().columns().size();
    aggregator->grow(starts.size());
    aggregator->merge(columns_of(partials, first_state, width), groups);
    results.add(finish(aggregate, *aggregator, starts.size(), faults));
    first_state += width;
  }
  return results;
}

}  // namespace quern::detail
