// median, quantile, mode and aggregates of distinct values: all that need a group's values.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "aggregate/aggregates.h"
#include "aggregate/exact_number.h"
#include "aggregate/value_counts.h"
#include "expr/compose.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

class Distribution final : public FallibleAggregator {
 public:
  Distribution(Type type, std::shared_ptr<const ByValues> rule)
      : counts_(type), rule_(std::move(rule)) {}

  void grow(std::size_t groups) override { groups_ = groups; }
  void update(const Batch& in, RowSpan groups) override { counts_.add(in[0], groups); }
  Batch save() const override { return Batch(groups_, {share(counts_.save(groups_))}); }
  void merge(const Batch& states, RowSpan groups) override { counts_.merge(states[0], groups); }
  std::size_t bytes() const override { return counts_.bytes(); }

  Column finish_or_fault(Faults& faults) const override {
    const std::unique_ptr<Aggregator> rest = rule_->rest.make();
    rest->grow(groups_);
    counts_.for_each_batch(
        [&](const Batch& ranked, RowSpan groups) {
          rest->update(rule_->arguments_of(ranked), groups);
        },
        rule_->kind == ByValues::Kind::Quantile ? std::optional(rule_->quantile) : std::nullopt);
    return *detail::finish(rule_->rest, *rest, groups_, faults);
  }

 private:
  mutable ValueCounts counts_;  // Reading sorts it.
  std::shared_ptr<const ByValues> rule_;
  std::size_t groups_ = 0;
};

/// Picks the two values that a quantile lies between, from values that come with their places.
class Neighbours final : public Aggregator {
 public:
  explicit Neighbours(double q) : q_(q) {}

  void grow(std::size_t groups) override { states_.resize(groups, {unknown, unknown, unknown}); }

  void update(const Batch& ranked, RowSpan groups) override {
    const auto values = ranked[0].floats();
    const auto counts = ranked[1].ints();
    const auto places = ranked[2].ints();
    const auto totals = ranked[3].ints();
    for (std::size_t row = 0; row < groups.size(); ++row) {
      const double position = quantile_position(totals[row], q_);
      const std::int64_t offset = static_cast<std::int64_t>(position) - places[row];
      if (offset >= 0 && offset < counts[row]) {
        states_[groups[row]][0] = values[row];
        states_[groups[row]][2] = position - std::trunc(position);
      }
      if (offset >= -1 && offset + 1 < counts[row]) {
        states_[groups[row]][1] = values[row];
      }
    }
  }

  Batch save() const override {
    Batch states(states_.size());
    for (std::size_t i = 0; i < 3; ++i) {
      states.add(tabulate(Type::Int64, states_.size(), [&](std::size_t group) {
        return std::bit_cast<std::int64_t>(states_[group][i]);
      }));
    }
    return states;
  }

  void merge(const Batch& states, RowSpan groups) override {
    for (std::size_t i = 0; i < 3; ++i) {
      for (std::size_t row = 0; row < groups.size(); ++row) {
        if (const double value = values_of<double>(states[i])[row]; !std::isnan(value)) {
          states_[groups[row]][i] = value;
        }
      }
    }
  }

  Column finish() const override {
    Column results = tabulate(Type::Float64, states_.size(), [this](std::size_t group) {
      const auto& [below, above, share] = states_[group];
      return std::isnan(below) ? below : interpolate(below, above, share);
    });
    nan_to_null(results);
    return results;
  }

  std::size_t bytes() const override { return states_.size() * sizeof(states_[0]); }

 private:
  static constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

  double q_;
  std::vector<std::array<double, 3>> states_;  // below, above, and the share of the way
};

Aggregate by_values(const ExprPtr& value, ByValues rule) {
  const auto shared_rule = std::make_shared<const ByValues>(std::move(rule));
  return {.type = shared_rule->rest.type,
          .arguments = {value},
          .make = [type = value->type,
                   shared_rule] { return std::make_unique<Distribution>(type, shared_rule); },
          .by_values = shared_rule,
          .holds_rows = true};
}

Batch values_alone(const Batch& ranked) { return columns_of(ranked, 0, 1); }

Aggregate define_quantile(Call& call, double q) {
  convert_to_summand(call, 0);
  call.cast(0, Type::Float64);
  const Aggregate rest{Type::Float64, {}, [q] { return std::make_unique<Neighbours>(q); }};
  return by_values(call.arguments()[0], {ByValues::Kind::Quantile, rest, std::identity(), q});
}

// Of the most frequent values, the least.
Aggregate define_mode(Call& call) {
  call.expect_count(1);
  const Schema ranked = {{"value", call.type(0)}, {"count", Type::Int64}};
  const std::vector<ExprPtr> both = all_columns(ranked).values;
  const std::vector<ExprPtr> arguments = {both[0], packed(both, {{1, true}, {0}}), both[1]};
  return by_values(call.arguments()[0],
                   {ByValues::Kind::Mode, aggregate_of("arg_min", {arguments[0], arguments[1]}),
                    [arguments](const Batch& rows) {
                      Faults none;
                      return evaluate(arguments, rows, none);
                    }});
}

}  // namespace

double interpolate(double below, double above, double share) {
  if (share == 0 || below == above) {
    return below;
  }
  if (std::isinf(below) || std::isinf(above)) {
    return below + above;
  }
  if (const double middle = (below + above) / 2; share == 0.5 && std::isnormal(middle)) {
    return middle;
  }
  thread_local ExactNumber exact;  // Kept for its memory.
  exact.clear();
  exact.add(below);
  exact.add_product(share, above);
  exact.add_product(-share, below);
  const Scaled rounded = exact.rounded();
  return std::ldexp(rounded.fraction, rounded.exponent);
}

Aggregate of_distinct(const Aggregate& aggregate) {
  const std::vector<ExprPtr>& arguments = aggregate.arguments;
  const auto unpack = [types = types_of(arguments),
                       needs_order = aggregate.needs_order](const Batch& ranked) {
    Batch rows = unpacked(ranked[0], types);
    if (needs_order) {
      rows.add(Column(Type::Int64, rows.rows()));
    }
    return rows;
  };
  Aggregate distinct =
      arguments.size() == 1 && !aggregate.needs_order && !aggregate.handles_nulls
          ? by_values(arguments[0], {ByValues::Kind::Other, aggregate, values_alone})
          : by_values(packed(arguments, leading_keys(arguments.size())),
                      {ByValues::Kind::Other, aggregate, unpack});
  distinct.operation = Digester().add(aggregate.operation).add("distinct").digest();
  distinct.is_users = aggregate.is_users;
  return distinct;
}

void add_distributions(Aggregates& aggregates) {
  aggregates["count_distinct"] = [](Call& call) {
    call.expect_count(1);
    return by_values(call.arguments()[0],
                     {ByValues::Kind::Count, aggregate_of("count", {}), values_alone});
  };
  aggregates["mode"] = define_mode;
  aggregates["median"] = [](Call& call) {
    call.expect_count(1);
    return define_quantile(call, 0.5);
  };
  aggregates["quantile"] = aggregates["quantile_cont"] = [](Call& call) {
    call.expect_count(2);
    const double q = call.constant(1, Type::Float64).floats()[0];
    if (q < 0 || q > 1) {
      call.fail_at(1, "a quantile lies between 0 and 1", "the 95th percentile is 0.95");
    }
    return define_quantile(call, q);
  };
}

}  // namespace quern::detail
