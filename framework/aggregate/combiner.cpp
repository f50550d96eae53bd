#include "aggregate/combiner.h"

#include <algorithm>

#include "columns/order.h"

namespace quern::detail {

Combiner::Combiner(const Grouping& grouping) : grouping_(grouping), groups_({}) { reset(); }

void Combiner::reset() {
  groups_ = KeyTable(types_of(grouping_.keys));
  aggregators_.clear();
  for (const Aggregate& aggregate : grouping_.aggregates) {
    aggregators_.push_back(aggregate.make());
  }
}

void Combiner::add(const Batch& batch, const ColumnPtr& order) {
  Faults faults;
  Evaluator evaluator(batch);
  const Batch keys = evaluator(grouping_.keys, faults);
  std::vector<Batch> arguments;
  arguments.reserve(aggregators_.size());
  for (const Aggregate& aggregate : grouping_.aggregates) {
    arguments.push_back(evaluator(aggregate.arguments, faults));
    if (aggregate.needs_order) {
      arguments.back().add(order);
    }
  }
  if (!faults.empty()) {
    if (const std::size_t good_rows = earliest(faults).row; good_rows != 0) {
      const Batch own_order = slice(Batch(batch.rows(), {order}), 0, good_rows);
      add(slice(batch, 0, good_rows), own_order.columns()[0]);
    }
    throw RowError(earliest(faults));
  }
  const RowList groups = groups_.insert(keys);
  for (std::size_t i = 0; i < aggregators_.size(); ++i) {
    aggregators_[i]->grow(groups_.size());
    aggregators_[i]->update(arguments[i], groups);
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
  for (const auto& aggregator : aggregators_) {
    const Batch states = aggregator->save();
    for (const ColumnPtr& column : states.columns()) {
      if (!column || column->size() != partials.rows()) {
        throw Error("an aggregator did not save one row for each group");
      }
      partials.add(column);
    }
  }
  reset();
  return partials;
}

Batch combine_partials(const Grouping& grouping, const Batch& partials) {
  Combiner combiner(grouping);
  combiner.merge(partials);
  return combiner.take_partials();
}

Batch finish_partials(const Grouping& grouping, const Batch& partials, Faults& faults) {
  const RowList starts = key_starts(partials, leading_keys(grouping.keys.size()));
  RowList groups(partials.rows());
  for (std::uint32_t group = 0; group < starts.size(); ++group) {
    const std::size_t end = group + 1 < starts.size() ? starts[group + 1] : groups.size();
    std::fill(groups.data() + starts[group], groups.data() + end, group);
  }
  Batch results = take(columns_of(partials, 0, grouping.keys.size()), starts);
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
