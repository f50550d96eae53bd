// Variances, covariances, regressions and weighted_mean.

#include "aggregate/statistics.h"

#include <unordered_map>

#include "aggregate/aggregates.h"
#include "columns/rows.h"
#include "expr/loops.h"
#include "kernels/int_range.h"

namespace quern::detail {
namespace {

/// The Outliers of those groups that have any.
class OutlierTable {
 public:
  template <class Change>
  void change(std::uint32_t group, Change apply) {
    const auto [entry, is_new] = by_group_.try_emplace(group);
    bytes_ -= is_new ? 0 : entry->second.bytes();
    apply(entry->second);
    bytes_ += entry->second.bytes();
  }

  const std::unordered_map<std::uint32_t, Outliers>& by_group() const { return by_group_; }
  std::size_t bytes() const { return bytes_ + by_group_.size() * node_bytes; }

  Column save(std::size_t groups) const {
    Column states(Type::Text, groups);
    for (const auto& [group, outliers] : by_group_) {
      Bytes state;
      outliers.save(state);
      Storage::cells(states)[group] = Storage::make_cell(states, state);
    }
    return states;
  }

  void merge(const Column& states, RowSpan groups) {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (WireReader in(states.text(row)); !in.done()) {
        change(groups[row], [&in](Outliers& own) { own.add(Outliers::load(in)); });
      }
    }
  }

 private:
  static constexpr std::size_t node_bytes = 64;  // of the map and the allocator

  std::unordered_map<std::uint32_t, Outliers> by_group_;
  std::size_t bytes_ = 0;
};

bool has_small_integers(const Column& column) {
  if (column.type() != Type::Int64) {
    return false;
  }
  const IntRange range = range_of_ints(column);
  return range.least >= INT32_MIN && range.greatest <= INT32_MAX;
}

template <class Formula>
class MomentAggregator final : public Aggregator {
 public:
  void grow(std::size_t groups) override { states_.resize(groups); }

  void update(const Batch& arguments, RowSpan groups) override {
    const std::array columns{&arguments[0], &arguments[Formula::columns - 1]};
    const bool has_nulls = columns[0]->may_have_nulls() || columns[1]->may_have_nulls();
    State* states = states_.data();
    if (!has_nulls && has_small_integers(*columns[0]) && has_small_integers(*columns[1])) {
      const std::array values{columns[0]->ints().data(), columns[1]->ints().data()};
      for (std::size_t row = 0; row < groups.size(); ++row) {
        states[groups[row]].add_small({values[0][row], values[1][row]});
      }
      return;
    }
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (has_nulls && (columns[0]->is_null(row) || columns[1]->is_null(row))) {
        continue;
      }
      if (!states[groups[row]].template add<1>(Formula::row_of(columns.data(), row))) {
        outliers_.change(groups[row], [&](Outliers& own) {
          own.add(Formula::row_of(columns.data(), row), Formula::products, 1);
        });
      }
    }
  }

  Batch save() const override {
    Batch saved(states_.size());
    const auto* all = reinterpret_cast<const std::int64_t*>(states_.data());
    for (std::size_t word = 0; word < words; ++word) {
      saved.add(tabulate(Type::Int64, states_.size(),
                         [=](std::size_t group) { return all[group * words + word]; }));
    }
    saved.add(outliers_.save(states_.size()));
    return saved;
  }

  void merge(const Batch& saved, RowSpan groups) override {
    std::array<const std::uint64_t*, words> columns{};
    for (std::size_t word = 0; word < words; ++word) {
      columns[word] = Storage::words(saved[word]);
    }
    for (std::size_t row = 0; row < groups.size(); ++row) {
      std::array<std::uint64_t, words> bits{};
      for (std::size_t word = 0; word < words; ++word) {
        bits[word] = columns[word][row];
      }
      if (const auto other = std::bit_cast<State>(bits); !states_[groups[row]].merge(other)) {
        outliers_.change(groups[row], [&other](Outliers& own) { other.add_to(own); });
      }
    }
    outliers_.merge(saved[words], groups);
  }

  Column finish() const override {
    Column results = tabulate(Type::Float64, states_.size(),
                              [this](std::size_t group) { return Formula::of(states_[group]); });
    for (const auto& [group, outliers] : outliers_.by_group()) {
      results.floats()[group] = with_outliers<Formula>(states_[group], outliers);
    }
    nan_to_null(results);
    return results;
  }

  std::size_t bytes() const override { return states_.size() * sizeof(State) + outliers_.bytes(); }

 private:
  using State = typename Formula::State;
  static_assert(std::has_unique_object_representations_v<State>);
  static constexpr std::size_t words = sizeof(State) / sizeof(std::uint64_t);

  std::vector<State> states_;
  OutlierTable outliers_;
};

template <class Formula>
Aggregate define(Call& call) {
  call.expect_count(Formula::columns);
  for (std::size_t i = 0; i < call.size(); ++i) {
    convert_to_summand(call, i);
  }
  return {Type::Float64, call.arguments(),
          [] { return std::make_unique<MomentAggregator<Formula>>(); }};
}

}  // namespace

void add_statistics(Aggregates& aggregates) {
  aggregates["var"] = aggregates["var_samp"] = aggregates["variance"] = define<Covariance<1>>;
  aggregates["std"] = aggregates["stddev"] = aggregates["stddev_samp"] = define<Deviation>;
  aggregates["cov"] = aggregates["covar_samp"] = define<Covariance<2>>;
  aggregates["var_pop"] = define<PopulationCovariance<1>>;
  aggregates["stddev_pop"] = define<PopulationCovariance<1, true>>;
  aggregates["covar_pop"] = define<PopulationCovariance<2>>;
  aggregates["regr_slope"] = define<Beta>;
  aggregates["regr_intercept"] = define<Intercept>;
  aggregates["regr_r2"] = define<Determination>;
  aggregates["corr"] = define<Pearson>;
  aggregates["weighted_mean"] = define<WeightedMean>;
}

}  // namespace quern::detail
