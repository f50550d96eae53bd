#include "aggregate/aggregates.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "columns/order.h"
#include "columns/rows.h"
#include "support/exact.h"
#include "support/samples.h"
#include "support/table.h"

namespace quern::test {
namespace {

using detail::Aggregate;
using detail::RowList;

constexpr std::size_t group_count = 4;
constexpr std::array number_types{Type::Float64, Type::Float64, Type::Int64};
constexpr std::array all_types{Type::Float64, Type::Int64, Type::Text};

Aggregate aggregate_of(const std::string& text, Type x, Type y = Type::Null) {
  const detail::Syntax syntax = detail::parse_expression(text);
  detail::Call call = bind_call(syntax, x, y);
  return detail::built_in_aggregates().at(syntax.text)(call);
}

std::unique_ptr<Aggregator> start(const Aggregate& aggregate, std::size_t groups) {
  auto aggregator = aggregate.make();
  aggregator->grow(groups);
  return aggregator;
}

// Shuffles the rows, hands them to several aggregators, and merges these at random moments.
Column in_random_order(Random& random, const Aggregate& aggregate, Batch arguments,
                       const RowList& groups) {
  RowList rows = detail::all_rows(groups.size());
  if (aggregate.needs_order) {
    arguments.add(detail::int_column(std::vector<std::int64_t>(rows.begin(), rows.end())));
  }
  for (std::size_t i = rows.size(); i > 1; --i) {
    std::swap(rows[i - 1], rows[random.below(i)]);
  }
  std::array parts{start(aggregate, group_count), start(aggregate, group_count)};
  const auto merge_into = [&](std::size_t i) {
    parts[i]->merge(parts[1 - i]->save(), detail::all_rows(group_count));
    parts[1 - i] = start(aggregate, group_count);
  };
  for (detail::RowSpan rest = rows; !rest.empty();) {
    const auto some = rest.first(1 + random.below(rest.size()));
    rest = rest.subspan(some.size());
    RowList own;
    for (const std::uint32_t row : some) {
      own.push_back(groups[row]);
    }
    parts[random.below(2)]->update(detail::take(arguments, some), own);
    if (random.one_in(3)) {
      merge_into(random.below(2));
    }
  }
  merge_into(0);
  return parts[0]->finish();
}

// Judges one group's result, given its rows that have no null.
using Check = std::function<void(const Batch& arguments, const RowList& rows, const Column& results,
                                 std::size_t group)>;

void check_random_groups(const std::string& text, std::span<const Type> types, const Check& check) {
  Random random(text.size());
  for (int round = 0; round < 150 && !testing::Test::HasFailure(); ++round) {
    SCOPED_TRACE(text + ", round " + std::to_string(round));
    RowList groups(random.below(round % 50 == 0 ? 1500 : 40));
    std::array<RowList, group_count> members;
    for (std::uint32_t row = 0; row < groups.size(); ++row) {
      groups[row] = static_cast<std::uint32_t>(random.below(1 + random.below(group_count)));
      members[groups[row]].push_back(row);
    }
    Batch in(groups.size());
    in.add(hard_values(random, random.pick(types), in.rows()));
    in.add(hard_values(random, random.pick(types), in.rows()));
    const Aggregate aggregate = aggregate_of(text, in[0].type(), in[1].type());
    detail::Faults faults;
    const Batch arguments = evaluate(aggregate.arguments, in, faults);
    const Column results = in_random_order(random, aggregate, arguments, groups);
    const Column again = in_random_order(random, aggregate, arguments, groups);
    for (std::size_t group = 0; group < group_count; ++group) {
      EXPECT_EQ(shown(results, group), shown(again, group));
      check(arguments, complete_rows(arguments, members[group]), results, group);
    }
  }
}

std::string result_of(const std::string& text, const Column& x) {
  const Aggregate aggregate = aggregate_of(text, x.type());
  const auto aggregator = start(aggregate, 1);
  aggregator->update(Batch(x.size(), {aggregate.arguments.size(), share(x)}), RowList(x.size()));
  return shown(aggregator->finish(), 0);
}

TEST(Aggregates, StatisticsAreWithinThreeUlpsInAnyOrder) {
  for (const std::string text :
       {"var(x)", "std(x)", "cov(x, y)", "corr(x, y)", "weighted_mean(x, y)"}) {
    check_random_groups(text, number_types, [&](auto& in, auto& rows, auto& results, auto group) {
      const double expected = exact_statistic(text.substr(0, text.find('(')), in, rows);
      EXPECT_TRUE(is_near(results, group, expected, 3))
          << shown(results, group) << " for " << expected;
    });
  }
}

TEST(Aggregates, VarianceLosesNothingToALargeMean) {
  EXPECT_EQ(result_of("var(x)", floats({1e9 + 1, 1e9 + 2, 1e9 + 3})), "1");
  EXPECT_EQ(result_of("var(x)", ints({INT64_MAX, INT64_MAX - 1, INT64_MAX - 2})), "1");
  EXPECT_EQ(result_of("var(x)", floats({0.1, 0.1, 0.1})), "0");
  EXPECT_EQ(result_of("std(x)", floats({1e308, 1e308, 1e308})), "0");
  EXPECT_EQ(result_of("corr(x, x)", floats({0.1, 0.7, 1e200})), "1");
}

TEST(Aggregates, ExtremesAndEndsAreThoseOfAPlainScan) {
  for (const bool upper : {false, true}) {
    check_random_groups(upper ? "max(x)" : "min(x)", all_types,
                        [&](auto& in, auto& rows, auto& results, auto group) {
                          EXPECT_EQ(shown(results, group), extreme(in[0], rows, upper));
                        });
    check_random_groups(
        upper ? "last(x)" : "first(x)", all_types,
        [&](auto& in, auto& rows, auto& results, auto group) {
          EXPECT_EQ(shown(results, group),
                    rows.empty() ? "null" : shown(in[0], rows[upper ? rows.size() - 1 : 0]));
        });
  }
}

TEST(Aggregates, ArgMinAndArgMaxTakeTheFirstOfTiedRows) {
  for (const int sign : {-1, 1}) {
    check_random_groups(sign > 0 ? "arg_max(x, y)" : "arg_min(x, y)", all_types,
                        [&](auto& in, auto& rows, auto& results, auto group) {
                          const auto best = std::ranges::min_element(rows, [&](auto a, auto b) {
                            return sign * detail::compare_values(in[1], a, in[1], b) > 0;
                          });
                          EXPECT_EQ(shown(results, group),
                                    rows.empty() ? "null" : shown(in[0], *best));
                        });
  }
}

TEST(Aggregates, DistinctCountIsTheSizeOfASet) {
  check_random_groups("count_distinct(x)", all_types,
                      [](auto& in, auto& rows, auto& results, auto group) {
                        std::set<std::string> values;
                        for (const std::uint32_t row : rows) {
                          values.insert(shown(in[0], row) == "-0" ? "0" : shown(in[0], row));
                        }
                        EXPECT_EQ(shown(results, group), std::to_string(values.size()));
                      });
}

double quantile_by_sorting(const Column& column, const RowList& rows, double q) {
  std::vector<double> values;
  for (const std::uint32_t row : rows) {
    values.push_back(column.floats()[row]);
  }
  std::ranges::sort(values);
  const double position = q * static_cast<double>(values.size() - 1);
  MpfrSum sum;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (const double distance = std::abs(static_cast<double>(i) - position); distance < 1) {
      MpfrSum value;
      MpfrSum weight;
      value.add(values[i]);
      weight.add(1 - distance);
      sum.add_product(value, weight);
    }
  }
  return values.empty() ? std::nan("") : sum.rounded();
}

TEST(Aggregates, QuantilesAreThoseOfASortedList) {
  for (const double q : {0.0, 0.125, 0.5, 1.0}) {
    const std::string text = q == 0.5 ? "median(x)" : "quantile(x, " + std::to_string(q) + ")";
    check_random_groups(text, number_types, [q](auto& in, auto& rows, auto& results, auto group) {
      const double expected = quantile_by_sorting(in[0], rows, q);
      EXPECT_TRUE(is_near(results, group, expected, std::isnormal(expected) ? 0 : 1))
          << shown(results, group) << " for " << expected;
    });
  }
}

TEST(Aggregates, CountsOfOneValuePassFourBillion) {
  const auto median = start(aggregate_of("median(x)", Type::Float64), 1);
  median->update(Batch(5, {share(floats({1, 1, 1, 2, 2}))}), RowList(5));
  for (int doubling = 0; doubling < 34; ++doubling) {
    median->merge(median->save(), RowList(1));
    ASSERT_EQ(shown(median->finish(), 0), "1") << doubling;
  }
}

TEST(Aggregates, MemoryFollowsWhatIsKept) {
  const auto bytes_after = [](const std::string& text, Type type, auto append) {
    const auto aggregator = start(aggregate_of(text, type), 1);
    for (std::int64_t next = 1'000'000; next < 1'050'000;) {
      Column values(type);
      while (values.size() < 100) {
        append(values, next++);
      }
      aggregator->update(Batch(100, {share(std::move(values))}), RowList(100));
    }
    return aggregator->bytes();
  };
  const auto rising_text = [](Column& to, auto i) {
    to.append_text("a long text " + std::to_string(i));
  };
  EXPECT_LT(bytes_after("max(x)", Type::Text, rising_text), 10'000);
  EXPECT_GT(bytes_after("count_distinct(x)", Type::Text, rising_text), 50'000 * 19);
  EXPECT_LT(bytes_after("count_distinct(x)", Type::Int64,
                        [](Column& to, auto i) { to.append_int(i % 50); }),
            10'000);
}

}  // namespace
}  // namespace quern::test
