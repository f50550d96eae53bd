#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "quern/error.h"
#include "quern/functions.h"
#include "support/layouts.h"
#include "support/table.h"

namespace quern::test {
namespace {

const Table prices({{"symbol", texts({"B", "A", null, "A", "B", "A"})},
                    {"day", ints({2, 3, 1, 1, 1, 2})},
                    {"close", floats({5, 12, 7, 10, null, 16})}});

std::string run_on_prices(const std::function<Dataset(const Dataset&)>& steps) {
  return run([&](Context& context) { return steps(prices.rows(context)); }, every_layout(6));
}

TEST(Map, MakesAnyNumberOfRowsInOrder) {
  const auto repeat_by_day = [](const Batch& in, BatchBuilder& out) {
    for (std::size_t row = 0; row < in.rows(); ++row) {
      for (std::int64_t i = 1; i < in["day"].ints()[row]; ++i) {
        out.add({{in["symbol"], row}, i, std::optional<double>()});
      }
    }
  };
  const Schema schema = {{"s", Type::Text}, {"i", Type::Float64}, {"n", Type::Float64}};
  EXPECT_EQ(run_on_prices([&](const Dataset& rows) { return rows.map(schema, repeat_by_day); }),
            "s,i,n\nB,1,\nA,1,\nA,2,\nA,1,\n");
}

TEST(Map, AWrongRowOrAnExceptionEndsAllRanks) {
  const auto error_of = [](const MapFunction& function) {
    return run_on_prices([&](const Dataset& rows) {
      return rows.map({{"d", Type::Date}}, function);
    });
  };
  EXPECT_EQ(error_of([](const Batch&, BatchBuilder& out) { out.add({1.5}); }),
            R"(error: a value of float64 was added to "d", which is of date)");
  EXPECT_EQ(error_of([](const Batch&, BatchBuilder& out) { out.add({1 << 30}); }),
            R"(error: a map or reduce function gave 1073741824 for "d", which is no date)");
  EXPECT_TRUE(error_of([](const Batch& in, BatchBuilder& out) {
                out.add_rows(in);
              }).starts_with("error: a row of 3 values"));
  EXPECT_EQ(error_of([](const Batch& in, BatchBuilder&) {
              if (std::ranges::count(in["day"].ints(), 3) != 0) {
                throw std::runtime_error("no third days");
              }
            }),
            "error: no third days");
}

TEST(Reduce, SeesEachGroupOnceAndInOrder) {
  constexpr std::size_t count = 30'000;
  std::mt19937 random(3);
  std::vector<std::optional<std::int64_t>> keys;
  std::vector<std::optional<std::int64_t>> times;
  std::map<std::int64_t, std::multimap<std::int64_t, std::size_t>> expected_groups;
  std::vector<std::optional<std::int64_t>> numbers;
  for (std::size_t row = 0; row < count; ++row) {
    const auto key = static_cast<std::int64_t>(row % 2 == 0 ? 7 : random() % 3000);
    const auto time = static_cast<std::int64_t>(random() % 50);
    keys.emplace_back(key);
    times.emplace_back(time);
    numbers.emplace_back(row);
    expected_groups[key].emplace(time, row);
  }
  std::string expected = "k,again,n\n";
  for (const auto& [key, rows] : expected_groups) {
    for (const auto& [time, row] : rows) {
      expected += key % 3 != 0 ? fmt::format("{0},{0},{1}\n", key, row) : "";
    }
  }
  const Table table({{"key", ints(keys)}, {"time", ints(times)}, {"n", ints(numbers)}});
  const auto echo = [](Group& group, BatchBuilder& out) {
    const std::int64_t key = group.key()["k"].ints()[0];
    if (key % 3 == 0) {
      return;  // with its rows unread
    }
    for (const Batch& rows : group) {
      for (const std::int64_t n : rows["n"].ints()) {
        out.add({key, n});
      }
    }
  };
  const Job job = [&](Context& context) {
    return table.rows(context)
        .over("key + 0 as k", "time")
        .reduce({{"again", Type::Int64}, {"n", Type::Int64}}, echo);
  };
  EXPECT_TRUE(run(job, every_layout(count)) == expected);
}

TEST(Reduce, ChainsWithOtherSteps) {
  const auto count_rows = [](Group& group, BatchBuilder& out) {
    std::size_t rows = 0;
    for (const Batch& batch : group) {
      rows += batch.rows();
    }
    out.add({rows});
  };
  const Schema schema = {{"rows", Type::Int64}};
  EXPECT_EQ(run_on_prices([&](const Dataset& rows) {
              return rows.over("symbol").reduce(schema, count_rows).order_by("rows").limit(2);
            }),
            "symbol,rows\n,1\nB,2\n");
  EXPECT_EQ(
      run_on_prices([&](const Dataset& rows) { return rows.over("").reduce(schema, count_rows); }),
      "rows\n6\n");
  EXPECT_EQ(run_on_prices([&](const Dataset& rows) {
              return rows.where("day > 9").over("day").reduce(schema, count_rows);
            }),
            "day,rows\n");
}

TEST(Series, LooksBackAndAheadAndAtTheWhole) {
  EXPECT_EQ(
      run_on_prices([](const Dataset& rows) {
        return rows.over("symbol", "day")
            .select(
                "symbol, diff(close) as d, lead(diff(close)) as next, close - sum(close) as rest, "
                "lag(day, 2, 0) as l");
      }),
      "symbol,d,next,rest,l\nA,,6,-28,0\nA,6,-4,-22,0\nA,-4,,-26,1\nB,,,,0\nB,,,0,0\n,,,0,0\n");
}

TEST(Join, KeepsTheLeftOrderAndThenUnmatchedRightRows) {
  const Table sectors({{"ticker", texts({"C", "B", null, "B"})}, {"close", ints({1, 2, 3, 4})}});
  const auto joined = [&](JoinKind kind) {
    return run(
        [&](Context& context) {
          return prices.rows(context).limit(3).join(sectors.rows(context), "symbol = ticker",
                                                    {kind});
        },
        every_layout(6));
  };
  const std::string matched = "symbol,day,close,right_close\nB,2,5,2\nB,2,5,4\n";
  EXPECT_EQ(joined(JoinKind::Inner), matched);
  EXPECT_EQ(joined(JoinKind::Left), matched + "A,3,12,\n,1,7,\n");
  EXPECT_EQ(joined(JoinKind::Right), matched + "C,,,1\n,,,3\n");
  EXPECT_EQ(joined(JoinKind::Full), matched + "A,3,12,\n,1,7,\nC,,,1\n,,,3\n");
}

TEST(Limit, AFaultPastItIsNoError) {
  const auto first = [](std::uint64_t count) {
    return run_on_prices([=](const Dataset& rows) {
      return rows.select("day * 4000000000000000000 as x").limit(count);
    });
  };
  EXPECT_EQ(first(0), "x\n");
  EXPECT_EQ(first(1), "x\n8000000000000000000\n");
  EXPECT_TRUE(first(2).starts_with("error: integer overflow"));
}

class Greatest final : public Aggregator {
 public:
  void grow(std::size_t groups) override { greatest_.resize(groups, 0); }
  void update(const Batch& arguments, std::span<const std::uint32_t> groups) override {
    merge(arguments, groups);
  }
  Batch save() const override { return Batch(greatest_.size(), {share(finish())}); }
  void merge(const Batch& states, std::span<const std::uint32_t> groups) override {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      greatest_[groups[row]] = std::max(greatest_[groups[row]], states[0].floats()[row]);
    }
  }
  Column finish() const override { return floats({greatest_.begin(), greatest_.end()}); }
  std::size_t bytes() const override { return greatest_.size() * sizeof(double); }

 private:
  std::vector<double> greatest_;
};

TEST(OwnFunctions, NeverSeeNullsUnlessTheyAsk) {
  const auto inverse = [](const Batch& in) {
    Column out = in[0];
    for (std::int64_t& value : out.ints()) {
      value = value != 0 ? 6 / value : throw Error("a null was shown");
    }
    return out;
  };
  const Job job = [&](Context& context) {
    define_function(context, "inverse", {{Type::Int64}, Type::Int64, inverse});
    define_aggregate(context, "top",
                     {{Type::Float64}, Type::Float64, [] { return std::make_unique<Greatest>(); }});
    return prices.rows(context).aggregate("top(inverse(case when day = 2 then day end)) as x");
  };
  EXPECT_EQ(run(job, every_layout(6)), "x\n3\n");
}

TEST(OwnFunctions, MistakesAreErrorsOnEveryLayout) {
  const Job defines_twice = [](Context& context) {
    for (const char* name : {"f", "F"}) {
      define_function(context, name,
                      {{Type::Int64}, Type::Int64, [](const Batch& in) { return in[0]; }});
    }
    return prices.rows(context);
  };
  EXPECT_EQ(run(defines_twice), "usage error: the function \"F\" is defined already");
  const Job nests = [](Context& context) {
    const Dataset rows = prices.rows(context);
    return rows.map({{"x", Type::Int64}}, [rows](const Batch&, BatchBuilder&) { collect(rows); });
  };
  EXPECT_TRUE(run(nests, every_layout(6)).starts_with("error: a job cannot run inside"));
  const Job reads_twice = [](Context& context) {
    return prices.rows(context).over("symbol").reduce({{"x", Type::Int64}},
                                                      [](Group& group, BatchBuilder&) {
                                                        group.begin();
                                                        group.begin();
                                                      });
  };
  EXPECT_TRUE(
      run(reads_twice, every_layout(6)).starts_with("error: a group's rows come only once"));
}

TEST(OwnFunctions, ServeInExpressionsAndHideBuiltInOnes) {
  const auto half = [](const Batch& in) {
    Column out = in[0];
    for (double& value : out.floats()) {
      value /= 2;
    }
    return out;
  };
  const auto with_functions = [&](const std::function<Dataset(const Dataset&)>& steps) {
    return run(
        [&](Context& context) {
          define_function(context, "Lag", {{Type::Float64}, Type::Float64, half});
          define_aggregate(context, "year", {{Type::Float64}, Type::Float64, [] {
                                               return std::make_unique<Greatest>();
                                             }});
          return steps(prices.rows(context));
        },
        every_layout(6));
  };
  EXPECT_EQ(with_functions([](const Dataset& rows) {
              return rows.group_by("symbol").aggregate("year(lag(day)) as x");
            }),
            "symbol,x\nA,1.5\nB,1\n,0.5\n");
  EXPECT_EQ(with_functions(
                [](const Dataset& rows) { return rows.over("symbol").select("year(close) as x"); }),
            "x\n16\n16\n16\n5\n5\n7\n");
}

TEST(Collect, GivesEveryRankAllRows) {
  const TextJob job = [](Context& context) {
    const Batch rows = collect(prices.rows(context).order_by("close desc").select("day"));
    const auto days = rows["day"].ints();
    EXPECT_EQ(std::vector(days.begin(), days.end()), (std::vector<std::int64_t>{2, 3, 1, 1, 2, 1}));
    return std::to_string(collect(prices.rows(context).limit(0))["close"].floats().size());
  };
  EXPECT_EQ(run(job, every_layout(6)), "0");
}

}  // namespace
}  // namespace quern::test
