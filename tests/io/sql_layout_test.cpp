// SQL whose work must spill, or cross slices and ranks, against answers that are worked out row by
// row.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "quern/sql.h"
#include "support/files.h"
#include "support/layouts.h"
#include "support/random.h"

namespace quern::test {
namespace {

struct Tick {
  std::int64_t key;
  std::int64_t time;
  std::optional<std::int64_t> value;
};

/// Sorted by key and time, with ties. Key 0 has most rows, and the others a few each.
class SqlOnTicks : public testing::Test {
 protected:
  SqlOnTicks() {
    Random random(5);
    for (std::int64_t key = 0; key < 30; ++key) {
      for (std::int64_t i = 0, time = 0; i < (key == 0 ? 3000 : key); ++i) {
        time += random.between(0, 3);
        ticks.push_back(
            {key, time,
             random.one_in(9) ? std::nullopt : std::optional(random.between(-500, 500))});
      }
    }
    std::string text = "id,k,t,v\n";
    for (std::size_t i = 0; i < ticks.size(); ++i) {
      const std::size_t id = i * 7919 % ticks.size();
      text +=
          fmt::format("{},{},{},{}\n", id, ticks[id].key, ticks[id].time, spelt(ticks[id].value));
    }
    path_ = temp_file(text);
    size_ = text.size();
  }

  static std::string spelt(std::optional<std::int64_t> value) {
    return value ? std::to_string(*value) : "";
  }

  std::string answer(const std::string& query) const {
    const Job job = [&](Context& context) {
      return sql(context, query, {{"ticks", read(context, {path_})}});
    };
    const Layouts all = every_layout(size_);
    return run(job, Layouts{all[0], all[1], all[4], all[5], all[7]});
  }

  using Values = std::vector<std::int64_t>;

  /// What a query of the id and `function` must give. `holds` gets a row, and one of its series.
  void expect_frames(const std::string& function,
                     const std::function<bool(std::size_t, std::size_t)>& holds,
                     const std::function<std::string(Values)>& result) const {
    std::string expected = "id,w\n";
    for (std::size_t row = 0; row < ticks.size(); ++row) {
      Values values;
      for (std::size_t other = 0; other < ticks.size(); ++other) {
        if (ticks[other].key == ticks[row].key && ticks[other].value && holds(row, other)) {
          values.push_back(*ticks[other].value);
        }
      }
      expected += fmt::format("{},{}\n", row, values.empty() ? "" : result(values));
    }
    EXPECT_TRUE(answer("select id, " + function + " as w from ticks order by id") == expected)
        << function;
  }

  static std::string sum_of(const Values& values) {
    return std::to_string(std::reduce(values.begin(), values.end()));
  }

  static std::string median_of(Values values) {
    std::ranges::sort(values);
    return fmt::to_string(
        static_cast<double>(values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2);
  }

  static std::string mode_of(const Values& values) {
    std::map<std::int64_t, int> counts;
    std::ranges::for_each(values, [&](std::int64_t value) { ++counts[value]; });
    return std::to_string(
        std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; })->first);
  }

  std::vector<Tick> ticks;

 private:
  std::string path_;
  std::size_t size_ = 0;
};

TEST_F(SqlOnTicks, FramesOfRowsReachAcrossSlices) {
  const auto near = [](std::size_t row, std::size_t other) {
    return other + 2500 >= row && other <= row + 40;
  };
  const std::string over =
      " over (partition by k order by id rows between 2500 preceding and 40 following)";
  expect_frames("sum(v)" + over, near, sum_of);
  expect_frames("max(v)" + over, near,
                [](const Values& values) { return std::to_string(std::ranges::max(values)); });
  expect_frames("last_value(v ignore nulls)" + over, near,
                [](const Values& values) { return std::to_string(values.back()); });
  expect_frames(
      "lead(v, 1500) over (partition by k order by id)",
      [](std::size_t row, std::size_t other) { return other == row + 1500; }, sum_of);
}

TEST_F(SqlOnTicks, FramesOfRangesHoldTheirPeers) {
  expect_frames(
      "sum(v) over (partition by k order by t desc)",
      [this](std::size_t row, std::size_t other) { return ticks[other].time >= ticks[row].time; },
      sum_of);
  const auto near = [this](std::size_t row, std::size_t other) {
    return std::abs(ticks[other].time - ticks[row].time + 20) <= 30;
  };
  const std::string over =
      " over (partition by k order by t range between 50 preceding and 10 following)";
  expect_frames("median(v)" + over, near, median_of);
  expect_frames("mode(v)" + over, near, mode_of);
  expect_frames("sum(distinct v)" + over, near, [](const Values& values) {
    const std::set distinct(values.begin(), values.end());
    return sum_of({distinct.begin(), distinct.end()});
  });
}

TEST_F(SqlOnTicks, SeriesFunctionsGoOnTapeWhenTheirWindowOutgrowsMemory) {
  expect_frames(
      "lag(v, 1500) over (partition by k order by id)",
      [](std::size_t row, std::size_t other) { return other + 1500 == row; }, sum_of);
  expect_frames(
      "moving_sum(v, '2000s') over (partition by k order by from_epoch(id))",
      [](std::size_t row, std::size_t other) { return other <= row && other + 2000 > row; },
      sum_of);
}

TEST_F(SqlOnTicks, AGroupMayHaveMoreValuesThanFitInMemory) {
  std::map<std::int64_t, Values> groups;
  for (const Tick& tick : ticks) {
    if (tick.value) {
      groups[tick.key].push_back(*tick.value);
    }
  }
  std::string expected = "k,n,s,m,f,d,e,dm\n";
  for (const auto& [key, values] : groups) {
    const std::set set(values.begin(), values.end());
    const Values distinct(set.begin(), set.end());
    expected += fmt::format("{},{},{},{},{},{},{},{}\n", key, values.size(), sum_of(distinct),
                            median_of(values), mode_of(values), distinct.size(), distinct.size(),
                            median_of(distinct));
  }
  EXPECT_EQ(answer("select k, count(v) as n, sum(distinct v) as s, median(v) as m, mode(v) as f, "
                   "count(distinct v) as d, count(distinct 'a text that is long ' || v) as e, "
                   "median(distinct v) as dm from ticks group by k having n > 0 order by k"),
            expected);
}

TEST_F(SqlOnTicks, JoinsWithConditionsSpill) {
  std::string expected = "id,later,is_last\n";
  for (std::size_t row = 0; row < ticks.size(); ++row) {
    const Tick& own = ticks[row];
    const auto later = std::ranges::count_if(ticks, [&](const Tick& other) {
      return own.value && other.value == own.value && other.time > own.time;
    });
    expected += fmt::format("{},{},{}\n", row, later, later == 0);
  }
  EXPECT_TRUE(answer("select a.id, count(b.id) as later, not exists (select * from ticks c where "
                     "c.v = a.v and c.t > a.t) as is_last "
                     "from ticks a left join ticks b on a.v = b.v and b.t > a.t group by a.id, "
                     "a.v, a.t order by 1") == expected);
}

TEST(SqlInCpp, ALateFloatWidensTheWholeQuery) {
  std::string text = "k,x\n";
  for (int i = 0; i < 200'000; ++i) {
    text += i == 123'457 ? "1,0.5\n" : "1,1\n";
  }
  const std::string path = temp_file(text);
  const Job job = [&](Context& context) {
    return sql(context, fmt::format("with t as (select k, sum(x) as s from {} group by k) select "
                                    "a.s + b.s as twice from t a join t b using (k)",
                                    quote_text(path)))
        .where("twice > 0");
  };
  EXPECT_EQ(run(job, Layouts{{1, 1}, {3, 2, 5000}}), "twice\n399999\n");
}

}  // namespace
}  // namespace quern::test
