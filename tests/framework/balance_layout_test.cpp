#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <random>
#include <thread>

#include "cluster/backlog.h"
#include "cluster/exchange.h"
#include "exec/engine.h"
#include "support/layouts.h"
#include "support/table.h"
#include "support/text_sink.h"

namespace quern::test {
namespace {

using detail::Bytes;
using detail::Cluster;

const Layouts several_ranks = {{2}, {3}, {5}};

Bytes parcel(std::size_t from, std::size_t to, std::size_t turn) {
  std::mt19937 random(static_cast<unsigned>(100 * turn + 10 * from + to));
  const std::size_t size = std::array<std::size_t, 5>{0, 1, 3976, 3977, 90'000}[random() % 5];
  return Bytes(size, static_cast<char>(random()));
}

TEST(Exchange, TwoAtOnceArriveWholeByEitherRoute) {
  const TextJob job = [](Context& context) {
    Cluster& cluster = context.engine().cluster();
    const auto outgoing = [&](std::size_t turn) {
      std::vector<Bytes> all(cluster.size());
      for (std::size_t to = 0; to < all.size(); ++to) {
        all[to] = parcel(cluster.rank(), to, turn);
      }
      return all;
    };
    std::uint64_t wrong = 0;
    for (std::size_t turn = 0; turn < 20; turn += 2) {
      std::array<detail::Exchange, 2> both = {
          {{cluster, outgoing(turn), false}, {cluster, outgoing(turn + 1), true}}};
      for (const std::size_t which : {1U, 0U}) {
        for (std::size_t from = 0; const Bytes& bytes : both[which].finish()) {
          wrong += bytes != parcel(from++, cluster.rank(), turn + which) ? 1U : 0U;
        }
      }
    }
    return std::to_string(cluster.sum(wrong));
  };
  EXPECT_EQ(run(job, several_ranks), "0");
}

// Rank 0 has all tasks, and does none.
TEST(Backlog, IdleRanksTakeEachTaskOnce) {
  const TextJob job = [](Context& context) {
    Cluster& cluster = context.engine().cluster();
    std::vector<std::uint64_t> tasks;
    while (cluster.rank() == 0 && tasks.size() < 40) {
      tasks.push_back(tasks.size());
    }
    detail::Backlog backlog(cluster, tasks, 40);
    std::uint64_t done = 0;
    while (cluster.rank() != 0 && backlog.refill()) {
      while (const auto task = backlog.next()) {
        done += std::uint64_t{1} << *task;
      }
    }
    return fmt::format("{:x}", cluster.sum(done));
  };
  EXPECT_EQ(run(job, several_ranks), "ffffffffff");
}

// A map that passes rows on and counts them. Rank 1 sleeps at each batch, and adds to `slow_rows`.
auto slow_on_rank_one(const Context& context, std::chrono::milliseconds delay,
                      std::atomic<std::size_t>& slow_rows) {
  return [&slow_rows, delay, is_slow = context.rank() == 1](const Batch& in, BatchBuilder& out) {
    if (is_slow) {
      slow_rows += in.rows();
      std::this_thread::sleep_for(delay);
    }
    out.add_rows(in);
    out.count("rows", static_cast<std::int64_t>(in.rows()));
  };
}

TEST(Balance, ASlowRankGetsFewerRowsAndChangesNoByte) {
  constexpr std::size_t count = 20'000;
  Column numbers(Type::Int64);
  while (numbers.size() < count) {
    numbers.append_int(static_cast<std::int64_t>(numbers.size() * 7919 % 1000));
  }
  const Table table({{"n", numbers}});
  std::atomic<std::size_t> slow_rows = 0;
  const Job job = [&](Context& context) {
    const auto pass_on = slow_on_rank_one(context, std::chrono::milliseconds(100), slow_rows);
    const Dataset series = table.rows(context)
                               .map({{"n", Type::Int64}}, pass_on)
                               .over("n % 7", "input_order()")
                               .select("n, lag(n), ema(n, 5)");
    const Materialized kept = materialize(series);
    EXPECT_EQ(kept.summary.counters.at("rows"), count);
    return kept.rows;
  };
  run(job, {{1, 1}, {3, 1, 100, 1 << 20}});
  EXPECT_LT(slow_rows, count / 4);
}

// Rank 1 is as fast as any until the sort's only round, so its share is not the smaller for that.
TEST(Balance, OthersTakeTheSlicesOfASlowRank) {
  constexpr std::int64_t count = 60'000;
  Column numbers(Type::Int64);
  std::string expected = "n,before\n";
  for (std::int64_t row = 0; row < count; ++row) {
    numbers.append_int(row * 7919 % count);
    expected += row % 10 == 0 ? fmt::format("{},\n", row) : fmt::format("{},{}\n", row, row - 1);
  }
  const Table table({{"n", numbers}});
  std::atomic<std::size_t> slow_rows = 0;
  const Job job = [&](Context& context) {
    const auto pass_on = slow_on_rank_one(context, std::chrono::milliseconds(200), slow_rows);
    const Dataset rows = table.rows(context).over("n - n % 10", "n").select("n, lag(n) as before");
    return rows.map(rows.schema(), pass_on);
  };
  EXPECT_TRUE(run(job, Layout{3}) == expected);
  EXPECT_LT(slow_rows, count / 4);
}

// The right side outgrows the usual room for a table.
TEST(Join, HasATableOnEachRankOnlyIfThatIsQuickerAndAllHaveRoom) {
  const auto numbers = [](std::int64_t count, std::int64_t factor) {
    Column column(Type::Int64);
    for (std::int64_t row = 0; row < count; ++row) {
      column.append_int(row * factor % count);
    }
    return Table({{"n", column}});
  };
  const Table left = numbers(30'000, 7919);
  const Table right = numbers(10'000, 1);
  const auto expect_way = [&](std::size_t ranks, std::uint64_t spare_on_rank_1, bool shuffles,
                              const std::string& prefix = "x") {
    std::string expected = "n,text\n";
    for (std::int64_t row = 0; row < 30'000; ++row) {
      const std::int64_t number = row * 7919 % 30'000;
      expected += number < 10'000 ? fmt::format("{0},{1}{0}\n", number, prefix) : "";
    }
    const TextJob job = [&](Context& context) {
      const Dataset counted = materialize(left.rows(context)).rows;
      detail::Workspace& workspace = context.engine().workspace();
      workspace.table_bytes = 1000;
      workspace.spare = context.rank() == 1 ? spare_on_rank_1 : 1 << 30;
      TextSink sink;
      const Dataset texts =
          right.rows(context).select(fmt::format("n, '{}' || n::text as text", prefix));
      const Summary summary = write(counted.join(texts, "n"), sink);
      EXPECT_EQ(std::ranges::count(summary.phases, "join", &Phase::name),
                shuffles && context.ranks() > 1 ? 1 : 0);
      return sink.text();
    };
    EXPECT_TRUE(run(job, Layout{ranks}) == expected) << ranks << " ranks";
  };
  expect_way(3, 1 << 30, false);
  expect_way(3, 0, true);
  expect_way(3, 1 << 30, true, std::string(300, 'x'));
  expect_way(5, 1 << 30, true);
}

TEST(Pace, DealsTasksInStretches) {
  const TextJob job = [](Context& context) {
    Cluster& cluster = context.engine().cluster();
    return fmt::format("{}", fmt::join(cluster.pace().tasks_of(1, 24, 3), " "));
  };
  EXPECT_EQ(run(job, Layout{3}), "3 4 5 12 13 14 20 21");
}

// Going by rows, the first rank would get all long ones. Even a fast one gets under nine tenths.
TEST(Balance, ASortDealsBytesAndNotRows) {
  constexpr std::int64_t long_rows = 1000;
  Column keys(Type::Int64);
  Column texts(Type::Text);
  for (std::int64_t row = 0; row < 10 * long_rows; ++row) {
    const std::int64_t key = row * 7919 % (10 * long_rows);
    keys.append_int(key);
    texts.append_text(key < long_rows ? std::string(2000, 'x') + std::to_string(key) : "");
  }
  const Table table({{"key", keys}, {"text", texts}});
  std::atomic<std::int64_t> own = 0;
  const auto count_long = [&own](const Batch& in, BatchBuilder& out) {
    own +=
        std::ranges::count_if(in["key"].ints(), [](std::int64_t key) { return key < long_rows; });
    out.add_rows(in);
  };
  const Job job = [&](Context& context) {
    const Dataset sorted = table.rows(context).order_by("key");
    return sorted.map(sorted.schema(), count_long).where("key % 4000 = 0").select("key");
  };
  EXPECT_EQ(run(job, Layout{3}), "key\n0\n4000\n8000\n");
  EXPECT_LT(own, long_rows * 95 / 100);
}

TEST(Balance, AKeyWithHalfTheRowsIsJoinedOnAllThreads) {
  constexpr std::int64_t count = 40'000;
  Column keys(Type::Int64);
  Column all(Type::Int64);
  for (std::int64_t row = 0; row < count; ++row) {
    keys.append_int(row % 2 == 0 ? 7 : 2 * row);
    all.append_int(row);
  }
  const Table left({{"k", keys}, {"row", all}});
  const Table right({{"k", all}, {"twin", all}});
  // Of the odd rows, those below half the count match. An even row adds 7.
  const std::int64_t matches = count / 2 + count / 4;
  const std::int64_t sum = 7 * count / 2 + 2 * (count / 4) * (count / 4);
  const Layouts layouts = {{1, 1}, {1, 3, 0, 4 << 20}, {3, 2, 0, 4 << 20}, {5, 1, 0, 4 << 20}};
  for (const auto& [kind, rows] : {std::pair(JoinKind::Inner, matches),
                                   {JoinKind::Left, count},
                                   {JoinKind::Full, 2 * count - count / 4 - 1}}) {
    const Job job = [&, how = kind](Context& context) {
      return left.rows(context)
          .join(right.rows(context), "k", {how})
          .aggregate("count(*) as n, sum(if(row is null, 0, twin)) as s");
    };
    EXPECT_EQ(run(job, layouts), fmt::format("n,s\n{},{}\n", rows, sum));
  }
}

TEST(Iteration, HoldsOnlyTheLastRoundsRows) {
  const Table table({{"n", ints({1, 2, 3})}});
  const TextJob job = [&](Context& context) {
    Dataset rows = table.rows(context);
    std::vector<std::uint64_t> held;
    for (int round = 0; round < 20; ++round) {
      rows = materialize(rows.select("4 - n as n").order_by("n")).rows;
      held.push_back(context.engine().cluster().sum(context.engine().workspace().resident));
    }
    return std::string(held.back() <= 2 * held.front() && held.back() != 0 ? "steady" : "growing");
  };
  EXPECT_EQ(run(job, {{1, 2}, {3, 1}}), "steady");
}

}  // namespace
}  // namespace quern::test
