// count, sum and mean.

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "aggregate/aggregates.h"
#include "aggregate/exact_sum.h"
#include "aggregate/row_order.h"
#include "columns/rows.h"
#include "expr/loops.h"
#include "kernels/sum.h"

namespace quern::detail {
namespace {

using Int = std::int64_t;

class Count final : public Aggregator {
 public:
  void grow(std::size_t groups) override { counts_.resize(groups); }

  void update(const Batch& arguments, RowSpan groups) override {
    Int* counts = counts_.data();
    const auto count_row = [counts](std::uint32_t group, std::size_t) { ++counts[group]; };
    if (are_far(counts_.size()) && are_scattered(groups)) {
      for_rows_looking_ahead(groups, count_row, counts);
    } else {
      for_stretches(
          groups,
          [counts](std::uint32_t group, std::size_t, std::size_t rows) {
            counts[group] += static_cast<Int>(rows);
          },
          [counts](std::uint32_t first, std::size_t, std::size_t rows) {
            count_each({counts + first, rows});
          },
          count_row);
    }
    uncount_nulls(arguments, groups);
  }

  void uncount_nulls(const Batch& arguments, RowSpan groups) {
    if (!arguments.columns().empty() && arguments[0].may_have_nulls()) {
      const std::uint8_t* nulls = Storage::nulls(arguments[0]);
      for (std::size_t row = 0; row < groups.size(); ++row) {
        counts_[groups[row]] -= nulls[row];
      }
    }
  }

  Batch save() const override { return Batch(counts_.size(), {share(finish())}); }

  void merge(const Batch& states, RowSpan groups) override {
    const auto counts = states[0].ints();
    for (std::size_t row = 0; row < groups.size(); ++row) {
      counts_[groups[row]] += counts[row];
    }
  }

  Column finish() const override { return int_column(counts_); }
  std::size_t bytes() const override { return counts_.size() * sizeof(Int); }

  Int operator[](std::size_t group) const { return counts_[group]; }
  Int* data() { return counts_.data(); }

 private:
  std::vector<Int> counts_;
};

// Null rows hold 0, so only the counts of the sums below need to look at nulls.
template <class CountOf>
Column null_where_empty(Column results, CountOf count_of) {
  for (std::size_t group = 0; group < results.size(); ++group) {
    if (count_of(group) == 0) {
      results.set_null(group);
    }
  }
  return results;
}

/// Each sum is two doubles, in arrays of their own. What those cannot hold goes to an ExactSum.
class FloatSum final : public Aggregator {
 public:
  explicit FloatSum(bool is_mean) : is_mean_(is_mean) {}

  void grow(std::size_t groups) override {
    counts_.grow(groups);
    highs_.resize(groups);
    lows_.resize(groups);
  }

  void update(const Batch& arguments, RowSpan groups) override {
    const auto values = arguments[0].floats();
    if (!add_to_few(values, groups)) {
      const std::size_t filled = is_mean_ || arguments[0].may_have_nulls() ? 0 : first_filled();
      if (!are_scattered(groups)) {
        add_stretches(values, groups, filled);
      } else {
        filled == size() ? add_scattered<false>(values, groups)
                         : add_scattered<true>(values, groups);
      }
    }
    counts_.uncount_nulls(arguments, groups);
  }

  Batch save() const override {
    Batch states = counts_.save();
    Column highs = tabulate(Type::Float64, size(), [this](std::size_t i) { return highs_[i]; });
    Column lows = tabulate(Type::Float64, size(), [this](std::size_t i) { return lows_[i]; });
    Column wides(Type::Text, size());
    for (const auto& [group, rest] : rests_) {
      const ExactSum sum = whole(group);
      highs.floats()[group] = sum.high();
      lows.floats()[group] = sum.low();
      Storage::cells(wides)[group] = Storage::make_cell(wides, sum.wide());
    }
    states.add(std::move(highs));
    states.add(std::move(lows));
    states.add(std::move(wides));
    return states;
  }

  void merge(const Batch& states, RowSpan groups) override {
    counts_.merge(states, groups);
    const auto highs = states[1].floats();
    const auto lows = states[2].floats();
    for (std::size_t row = 0; row < groups.size(); ++row) {
      add(groups[row], highs[row]);
      add(groups[row], lows[row]);
      if (const std::string_view wide = states[3].text(row); !wide.empty()) {
        rests_[groups[row]].merge(0, 0, wide);
      }
    }
  }

  Column finish() const override {
    const auto result = [this](std::size_t i) {
      const ExactSum sum = whole(i);
      return is_mean_ ? sum.mean(counts_[i]) : sum.total();
    };
    return null_where_empty(tabulate(Type::Float64, size(), result),
                            [this](std::size_t i) { return counts_[i]; });
  }

  std::size_t bytes() const override {
    constexpr std::size_t rest_bytes = 256;
    return counts_.bytes() + size() * 2 * sizeof(double) + rests_.size() * rest_bytes;
  }

 private:
  std::size_t size() const { return highs_.size(); }

  // How many first groups have a value. A sum needs to know no more of their counts.
  std::size_t first_filled() {
    while (filled_ < size() && counts_[filled_] != 0) {
      ++filled_;
    }
    return filled_;
  }

  // These three also count the rows, as far as need be. The first returns false, and does nothing,
  // if it does not suit.
  bool add_to_few(std::span<const double> values, RowSpan groups) {
    if (size() > most_summed_groups || size() * 8 > groups.size() || size() == 1) {
      return false;
    }
    std::array<PartialSums, most_summed_groups> parts{};
    std::array<Int, most_summed_groups> counts{};
    if (!sum_groups_exactly(values, groups, std::span(parts).first(size()), counts)) {
      return false;
    }
    for (std::size_t group = 0; group < size(); ++group) {
      add(group, parts[group][0]);
      add(group, parts[group][1]);
      counts_.data()[group] += counts[group];
    }
    return true;
  }

  void add_stretches(std::span<const double> values, RowSpan groups, std::size_t filled) {
    Int* const counts = counts_.data();
    for_stretches(
        groups,
        [&](std::uint32_t group, std::size_t row, std::size_t rows) {
          counts[group] += static_cast<Int>(rows);
          PartialSums parts;
          const auto run = values.subspan(row, rows);
          for (const double value : sum_exactly(run, parts) ? parts : run) {
            add(group, value);
          }
        },
        [&](std::uint32_t first, std::size_t row, std::size_t rows) {
          if (first + rows > filled) {
            count_each({counts + first, rows});
          }
          for (std::size_t i =
                   add_each_exactly(values.subspan(row, rows), &highs_[first], &lows_[first]);
               i < rows; ++i) {
            add(first + i, values[row + i]);
          }
        },
        [&](std::uint32_t group, std::size_t row) {
          ++counts[group];
          add(group, values[row]);
        });
  }

  template <bool Counts>
  void add_scattered(std::span<const double> values, RowSpan groups) {
    double* const highs = highs_.data();
    double* const lows = lows_.data();
    Int* const counts = counts_.data();
    const auto add_row = [&, highs, lows, counts](std::uint32_t group, std::size_t row) {
      if constexpr (Counts) {
        ++counts[group];
      }
      if (!ExactSum::add_to_pair(highs[group], lows[group], values[row])) [[unlikely]] {
        add_to_rest(group, values[row]);
      }
    };
    if (!are_far(size())) {
      for_rows_looking_ahead(groups, add_row);
    } else {
      Counts ? for_rows_looking_ahead(groups, add_row, highs, lows, counts)
             : for_rows_looking_ahead(groups, add_row, highs, lows);
    }
  }

  void add(std::size_t group, double value) {
    if (!ExactSum::add_to_pair(highs_[group], lows_[group], value)) [[unlikely]] {
      add_to_rest(group, value);
    }
  }

  [[gnu::noinline]] void add_to_rest(std::size_t group, double value) { rests_[group].add(value); }

  ExactSum whole(std::size_t group) const {
    ExactSum sum;
    sum.add(highs_[group]);
    sum.add(lows_[group]);
    if (const auto rest = rests_.find(group); rest != rests_.end()) {
      sum.merge(rest->second.high(), rest->second.low(), rest->second.wide());
    }
    return sum;
  }

  bool is_mean_;
  Count counts_;  // of a sum, right only in whether they are 0
  std::size_t filled_ = 0;
  std::vector<double> highs_;
  std::vector<double> lows_;
  std::unordered_map<std::size_t, ExactSum> rests_;  // by group
};

// 128 bits cannot overflow on the way, so only a final sum can, whatever the order. The upper 64
// stand apart, since few sums need them.
class IntSum final : public FallibleAggregator {
 public:
  IntSum(bool is_mean, std::string written) : is_mean_(is_mean), written_(std::move(written)) {}

  void grow(std::size_t groups) override { states_.resize(groups); }

  void update(const Batch& arguments, RowSpan groups) override {
    const auto values = arguments[0].ints();
    State* const states = states_.data();
    const auto add_row = [this, states, values](std::uint32_t group, std::size_t row) {
      State& state = states[group];
      ++state.count;
      if (__builtin_add_overflow(state.sum, values[row], &state.sum)) [[unlikely]] {
        carry(group, values[row] < 0 ? -1 : 1);
      }
    };
    are_far(states_.size()) ? for_rows_looking_ahead(groups, add_row, states)
                            : for_rows_looking_ahead(groups, add_row);
    for (std::size_t row = 0; arguments[0].may_have_nulls() && row < groups.size(); ++row) {
      states[groups[row]].count -= Storage::nulls(arguments[0])[row];
    }
  }

  Batch save() const override {
    Batch states(states_.size());
    states.add(
        tabulate(Type::Int64, states_.size(), [this](std::size_t i) { return states_[i].count; }));
    states.add(
        tabulate(Type::Int64, states_.size(), [this](std::size_t i) { return whole(i) >> 64; }));
    states.add(
        tabulate(Type::Int64, states_.size(), [this](std::size_t i) { return states_[i].sum; }));
    return states;
  }

  void merge(const Batch& states, RowSpan groups) override {
    const auto counts = states[0].ints();
    const auto highs = states[1].ints();
    const auto lows = states[2].ints();
    for (std::size_t row = 0; row < groups.size(); ++row) {
      State& state = states_[groups[row]];
      const Int128 sum =
          (Int128{highs[row]} << 64 | static_cast<std::uint64_t>(lows[row])) + state.sum;
      state = {static_cast<Int>(sum), state.count + counts[row]};
      if (sum != state.sum) {
        carry(groups[row], static_cast<Int>((sum - state.sum) >> 64));
      }
    }
  }

  Column finish_or_fault(Faults& faults) const override {
    const auto mean = [this](std::size_t i) {
      return static_cast<double>(whole(i)) / static_cast<double>(states_[i].count);
    };
    const auto sum = [&](std::size_t i) {
      return whole(i) == states_[i].sum
                 ? states_[i].sum
                 : add_fault(faults, i, "integer overflow in " + in_quotes(written_));
    };
    return null_where_empty(is_mean_ ? tabulate(Type::Float64, states_.size(), mean)
                                     : tabulate(Type::Int64, states_.size(), sum),
                            [this](std::size_t i) { return states_[i].count; });
  }

  std::size_t bytes() const override {
    return states_.size() * sizeof(State) + carries_.size() * sizeof(Int);
  }

 private:
  struct State {
    Int sum = 0;  // wrapped around
    Int count = 0;
  };

  [[gnu::noinline]] void carry(std::size_t group, Int amount) {
    carries_.resize(states_.size());
    carries_[group] += amount;
  }

  Int128 whole(std::size_t group) const {
    return (group < carries_.size() ? Int128{carries_[group]} << 64 : 0) + states_[group].sum;
  }

  bool is_mean_;
  std::string written_;
  std::vector<State> states_;
  std::vector<Int> carries_;  // in units of 2^64
};

Aggregate define_sum(Call& call) {
  call.expect_count(1);
  const bool is_mean = call.name() != "sum";
  if (convert_to_summand(call, 0) == Type::Float64) {
    return {Type::Float64, call.arguments(),
            [is_mean] { return std::make_unique<FloatSum>(is_mean); }};
  }
  return {
      is_mean ? Type::Float64 : Type::Int64, call.arguments(),
      [is_mean, written = call.written()] { return std::make_unique<IntSum>(is_mean, written); }};
}

}  // namespace

void add_sums(Aggregates& aggregates) {
  aggregates["count"] = [](Call& call) {
    call.expect_count(0, 1);
    return Aggregate{Type::Int64, call.arguments(), [] { return std::make_unique<Count>(); }};
  };
  aggregates["sum"] = aggregates["mean"] = aggregates["avg"] = define_sum;
  aggregates["count_if"] = [](Call& call) {
    call.convert_all({Type::Bool});
    Call sum = call.as("sum", call.arguments());
    return define_sum(sum);
  };
}

}  // namespace quern::detail
