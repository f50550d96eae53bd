// median, quantile and count_distinct, which need all of a group's distinct values.

#include <algorithm>
#include <cmath>
#include <limits>

#include "aggregate/aggregates.h"
#include "aggregate/exact_number.h"
#include "aggregate/value_counts.h"

namespace quern::detail {
namespace {

using Entries = std::span<const ValueCounts::Entry>;
using Summary = std::function<Column(ValueCounts& counts, std::size_t groups)>;

class Distribution final : public Aggregator {
 public:
  Distribution(Type type, Summary summary) : counts_(type), summary_(std::move(summary)) {}

  void grow(std::size_t groups) override { groups_ = groups; }
  void update(const Batch& in, RowSpan groups) override { counts_.add(in[0], groups); }
  Batch save() const override { return Batch(groups_, {share(counts_.save(groups_))}); }
  void merge(const Batch& states, RowSpan groups) override { counts_.merge(states[0], groups); }
  Column finish() const override { return summary_(counts_, groups_); }
  std::size_t bytes() const override { return counts_.bytes(); }

 private:
  mutable ValueCounts counts_;  // Reading sorts it.
  Summary summary_;
  std::size_t groups_ = 0;
};

Column count_distinct(ValueCounts& counts, std::size_t groups) {
  Column results(Type::Int64, groups);
  counts.for_each_group([out = results.ints()](std::uint32_t group, Entries entries) {
    for (std::size_t i = 0; i < entries.size(); ++i) {
      out[group] += i == 0 || entries[i].key() != entries[i - 1].key() ? 1 : 0;
    }
  });
  return results;
}

// Rounded once, so that it lies between the two and cannot overflow.
double interpolate(double below, double above, double share) {
  if (std::isinf(below) || std::isinf(above)) {
    return below + above;
  }
  thread_local ExactNumber exact;  // Kept for its memory.
  exact.clear();
  exact.add(below);
  exact.add_product(share, above);
  exact.add_product(-share, below);
  const Scaled rounded = exact.rounded();
  return std::ldexp(rounded.fraction, rounded.exponent);
}

double quantile_of(Entries entries, double q) {
  std::uint64_t total = 0;
  for (const ValueCounts::Entry& entry : entries) {
    total += entry.count();
  }
  const double position = static_cast<double>(total - 1) * q;
  const auto index = static_cast<std::uint64_t>(position);
  std::size_t at = 0;
  std::uint64_t passed = entries[0].count();
  while (passed <= index) {
    passed += entries[++at].count();
  }
  const double below = ValueCounts::float_of(entries[at]);
  const double share = position - static_cast<double>(index);
  return share == 0 || index + 1 < passed
             ? below
             : interpolate(below, ValueCounts::float_of(entries[at + 1]), share);
}

Aggregate define(const Call& call, Type result, const Summary& summary) {
  return {result, {call.arguments()[0]}, [type = call.type(0), summary] {
            return std::make_unique<Distribution>(type, summary);
          }};
}

Aggregate define_quantile(Call& call, double q) {
  convert_to_summand(call, 0);
  call.cast(0, Type::Float64);
  return define(call, Type::Float64, [q](ValueCounts& counts, std::size_t groups) {
    Column results(Type::Float64, groups);
    std::ranges::fill(results.floats(), std::numeric_limits<double>::quiet_NaN());
    counts.for_each_group([q, out = results.floats()](std::uint32_t group, Entries entries) {
      out[group] = quantile_of(entries, q);
    });
    nan_to_null(results);
    return results;
  });
}

}  // namespace

void add_distributions(Aggregates& aggregates) {
  aggregates["count_distinct"] = [](Call& call) {
    call.expect_count(1);
    return define(call, Type::Int64, count_distinct);
  };
  aggregates["median"] = [](Call& call) {
    call.expect_count(1);
    return define_quantile(call, 0.5);
  };
  aggregates["quantile"] = [](Call& call) {
    call.expect_count(2);
    const double q = call.constant(1, Type::Float64).floats()[0];
    if (q < 0 || q > 1) {
      call.fail_at(1, "a quantile lies between 0 and 1", "the 95th percentile is 0.95");
    }
    return define_quantile(call, q);
  };
}

}  // namespace quern::detail
