// count, sum and mean.

#include <algorithm>
#include <cmath>

#include "aggregate/aggregates.h"
#include "aggregate/exact_sum.h"
#include "columns/rows.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

using Int = std::int64_t;

// Rows often come in long runs of one group, which are worth taking whole.
template <class OnRun, class OnRow>
void for_runs_and_rows(RowSpan groups, OnRun on_run, OnRow on_row) {
  constexpr std::size_t stride = 16;
  const auto continues = [groups](std::size_t begin, std::uint32_t group) {
    std::uint32_t differences = 0;
    for (std::size_t i = 0; i < stride; ++i) {
      differences |= groups[begin + i] ^ group;
    }
    return differences == 0;
  };
  for (std::size_t row = 0; row < groups.size();) {
    std::size_t end = row;
    while (end + stride <= groups.size() && continues(end, groups[row])) {
      end += stride;
    }
    if (end > row) {
      on_run(groups[row], row, end - row);
      row = end;
    }
    for (end = std::min(row + stride, groups.size()); row < end; ++row) {
      on_row(groups[row], row);
    }
  }
}

class Count final : public Aggregator {
 public:
  void grow(std::size_t groups) override { counts_.resize(groups); }

  void update(const Batch& arguments, RowSpan groups) override {
    Int* counts = counts_.data();
    for_runs_and_rows(
        groups,
        [counts](std::uint32_t group, std::size_t, std::size_t rows) {
          counts[group] += static_cast<Int>(rows);
        },
        [counts](std::uint32_t group, std::size_t) { ++counts[group]; });
    if (!arguments.columns().empty() && arguments[0].may_have_nulls()) {
      const std::uint8_t* nulls = Storage::nulls(arguments[0]);
      for (std::size_t row = 0; row < groups.size(); ++row) {
        counts[groups[row]] -= nulls[row];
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

 private:
  std::vector<Int> counts_;
};

// Null rows hold 0, so only the counts of the sums below need to look at nulls.
Column null_where_empty(Column results, const Count& counts) {
  for (std::size_t group = 0; group < results.size(); ++group) {
    if (counts[group] == 0) {
      results.set_null(group);
    }
  }
  return results;
}

class FloatSum final : public Aggregator {
 public:
  explicit FloatSum(bool is_mean) : is_mean_(is_mean) {}

  void grow(std::size_t groups) override {
    counts_.grow(groups);
    sums_.resize(groups);
  }

  void update(const Batch& arguments, RowSpan groups) override {
    counts_.update(arguments, groups);
    ExactSum* sums = sums_.data();
    const auto values = arguments[0].floats();
    for_runs_and_rows(
        groups,
        [=](std::uint32_t group, std::size_t begin, std::size_t rows) {
          sums[group].add(values.subspan(begin, rows));
        },
        [=](std::uint32_t group, std::size_t row) { sums[group].add(values[row]); });
  }

  Batch save() const override {
    Batch states = counts_.save();
    states.add(
        tabulate(Type::Float64, sums_.size(), [this](std::size_t i) { return sums_[i].high(); }));
    states.add(
        tabulate(Type::Float64, sums_.size(), [this](std::size_t i) { return sums_[i].low(); }));
    Column wides(Type::Text, sums_.size());
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      if (sums_[i].is_wide()) {
        Storage::cells(wides)[i] = Storage::make_cell(wides, sums_[i].wide());
      }
    }
    states.add(std::move(wides));
    return states;
  }

  void merge(const Batch& states, RowSpan groups) override {
    counts_.merge(states, groups);
    const auto highs = states[1].floats();
    const auto lows = states[2].floats();
    const Column& wides = states[3];
    for (std::size_t row = 0; row < groups.size(); ++row) {
      sums_[groups[row]].merge(highs[row], lows[row], wides.text(row));
    }
  }

  Column finish() const override {
    return null_where_empty(tabulate(Type::Float64, sums_.size(),
                                     [this](std::size_t i) {
                                       return is_mean_ ? sums_[i].mean(counts_[i])
                                                       : sums_[i].total();
                                     }),
                            counts_);
  }

  std::size_t bytes() const override { return counts_.bytes() + sums_.size() * sizeof(ExactSum); }

 private:
  bool is_mean_;
  Count counts_;
  std::vector<ExactSum> sums_;
};

// 128 bits cannot overflow on the way, so only a final sum can, whatever the order.
class IntSum final : public FallibleAggregator {
 public:
  IntSum(bool is_mean, std::string written) : is_mean_(is_mean), written_(std::move(written)) {}

  void grow(std::size_t groups) override {
    counts_.grow(groups);
    sums_.resize(groups);
  }

  void update(const Batch& arguments, RowSpan groups) override {
    counts_.update(arguments, groups);
    const auto values = arguments[0].ints();
    for (std::size_t row = 0; row < groups.size(); ++row) {
      sums_[groups[row]] += values[row];
    }
  }

  Batch save() const override {
    Batch states = counts_.save();
    states.add(
        tabulate(Type::Int64, sums_.size(), [this](std::size_t i) { return sums_[i] >> 64; }));
    states.add(tabulate(Type::Int64, sums_.size(), [this](std::size_t i) { return sums_[i]; }));
    return states;
  }

  void merge(const Batch& states, RowSpan groups) override {
    counts_.merge(states, groups);
    const auto highs = states[1].ints();
    const auto lows = states[2].ints();
    for (std::size_t row = 0; row < groups.size(); ++row) {
      sums_[groups[row]] += Int128{highs[row]} << 64 | static_cast<std::uint64_t>(lows[row]);
    }
  }

  Column finish_or_fault(Faults& faults) const override {
    const auto mean = [this](std::size_t i) {
      return static_cast<double>(sums_[i]) / static_cast<double>(counts_[i]);
    };
    const auto sum = [&](std::size_t i) {
      const auto narrow = static_cast<Int>(sums_[i]);
      return narrow == sums_[i]
                 ? narrow
                 : add_fault(faults, i, "integer overflow in " + in_quotes(written_));
    };
    return null_where_empty(is_mean_ ? tabulate(Type::Float64, sums_.size(), mean)
                                     : tabulate(Type::Int64, sums_.size(), sum),
                            counts_);
  }

  std::size_t bytes() const override { return counts_.bytes() + sums_.size() * sizeof(Int128); }

 private:
  bool is_mean_;
  std::string written_;
  Count counts_;
  std::vector<Int128> sums_;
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
}

}  // namespace quern::detail
