#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "support/exact.h"
#include "support/layouts.h"
#include "support/random.h"
#include "support/table.h"
#include "support/targets.h"
#include "support/text_sink.h"
#include "support/world.h"

namespace quern::test {
namespace {

struct Trade {
  std::optional<std::string> symbol;
  std::int64_t lot;
  std::optional<double> price;
};

/// Trades in runs of up to `longest_run` with one symbol and lot. Prices are of all sizes.
std::vector<Trade> random_trades(std::size_t rows, std::size_t symbols, std::size_t longest_run) {
  Random random(rows);
  std::vector<Trade> trades;
  while (trades.size() < rows) {
    const std::size_t id = random.below(symbols);
    const std::string symbol = fmt::format("{}{}", id % 3 == 0 ? "a rather long name " : "S", id);
    const std::int64_t lot = random.between(-1, 1);
    for (std::size_t run = 1 + random.below(longest_run); run > 0; --run) {
      const double price = static_cast<double>(random.between(-99'999, 99'999)) / 100 *
                           (random.one_in(50) ? std::pow(10, random.between(-40, 40)) : 1);
      trades.push_back({id == 1 ? null : std::optional(symbol), lot,
                        random.one_in(9) ? null : std::optional(price)});
    }
  }
  return trades;
}

Table table_of(const std::vector<Trade>& trades) {
  std::vector<std::optional<std::string>> symbols;
  std::vector<std::optional<std::int64_t>> lots;
  std::vector<std::optional<double>> paid;
  for (const Trade& trade : trades) {
    symbols.push_back(trade.symbol);
    lots.emplace_back(trade.lot);
    paid.push_back(trade.price);
  }
  return Table({{"symbol", texts(symbols)}, {"lot", ints(lots)}, {"price", floats(paid)}});
}

Dataset totals(const Dataset& trades) {
  return trades.group_by("symbol, lot")
      .aggregate("count(*) as n, sum(lot) as lots, sum(price) as sum, mean(price) as mean");
}

std::string totals_by_map(const std::vector<Trade>& trades) {
  struct Group {
    std::int64_t rows = 0;
    double prices = 0;
    MpfrSum sum;
  };
  std::map<std::tuple<bool, std::string, std::int64_t>, Group> groups;  // null symbols last
  for (const Trade& trade : trades) {
    Group& group = groups[{!trade.symbol, trade.symbol.value_or(""), trade.lot}];
    ++group.rows;
    group.prices += trade.price ? 1 : 0;
    group.sum.add(trade.price.value_or(0));
  }
  std::string text = "symbol,lot,n,lots,sum,mean\n";
  for (const auto& [key, group] : groups) {
    const auto& [is_null, symbol, lot] = key;
    const double sum = group.sum.rounded();
    text += fmt::format("{},{},{},{},", symbol, lot, group.rows, lot * group.rows);
    text += group.prices == 0 ? ",\n" : fmt::format("{},{}\n", sum, sum / group.prices);
  }
  return text;
}

void expect_totals(const std::vector<Trade>& trades, const Layouts& layouts) {
  const Table table = table_of(trades);
  const Job job = [&](Context& context) { return totals(table.rows(context)); };
  EXPECT_TRUE(run(job, layouts) == totals_by_map(trades)) << run(job).substr(0, 300);
}

TEST(Layouts, AreWhatTheJobRunsOn) {
  const TextJob job = [](Context& context) {
    const Settings& settings = context.settings();
    return fmt::format("{} {} {} {}", context.ranks(), settings.threads, settings.split_size,
                       settings.memory);
  };
  EXPECT_EQ(run(job, Layout{5, 2, 3, 4096}), is_launched() ? "5 2 3 4096" : "1 2 3 4096");
}

TEST(GroupBy, AgreesWithAMap) {
  for (const std::size_t symbols : {3U, 200U, 100'000U}) {
    expect_totals(random_trades(5000, symbols, 1), every_layout(5000));
  }
}

TEST(GroupBy, SumsRunsOfOneKeyAlikeOnEveryTarget) {
  on_every_target([] { expect_totals(random_trades(10'000, 20, 300), {{1, 1}, {3, 2, 777}}); });
}

TEST(GroupBy, TakesFewerRowsThanRanks) {
  for (const std::size_t rows : {0U, 1U, 3U}) {
    expect_totals(random_trades(rows, 2, 1), every_layout(rows));
  }
}

TEST(GroupBy, WorksInAnyMemory) {
  expect_totals(random_trades(300, 100, 1), {{1, 1, 7, 1}, {3, 2, 7, 1}, {2, 2, 20, 3000}});
}

TEST(GroupBy, SpillsOnlyWhenMemoryIsShort) {
  const Table table = table_of(random_trades(3000, 100'000, 1));
  const TextJob has_spilled = [&](Context& context) {
    TextSink sink;
    std::uint64_t bytes = 0;
    for (const Phase& phase : write(totals(table.rows(context)), sink).phases) {
      bytes += phase.bytes_spilled;
    }
    return fmt::to_string(bytes != 0);
  };
  EXPECT_EQ(run(has_spilled, Layout{.ranks = 2, .memory = 64 << 10}), "true");
  EXPECT_EQ(run(has_spilled, Layout{.ranks = 2}), "false");
}

TEST(GroupBy, CanFollowAnother) {
  const std::vector<Trade> trades = random_trades(3000, 1000, 2);
  std::map<std::optional<std::string>, int> counts;
  for (const Trade& trade : trades) {
    ++counts[trade.symbol];
  }
  std::map<int, int> frequencies;
  for (const auto& [symbol, count] : counts) {
    ++frequencies[count];
  }
  std::string expected = "n,symbols\n";
  for (const auto& [count, symbols] : frequencies) {
    expected += count > 1 ? fmt::format("{},{}\n", count, symbols) : "";
  }
  const Table table = table_of(trades);
  const Job job = [&](Context& context) {
    const Dataset by_symbol = table.rows(context).group_by("symbol").aggregate("count(*) as n");
    return by_symbol.where("n > 1").group_by("n").aggregate("count(*) as symbols");
  };
  EXPECT_EQ(run(job, every_layout(table.size())), expected);
}

TEST(GroupBy, TakesMinusZeroForZeroAndNanForNull) {
  const Table table({{"x", floats({-0.0, std::nan(""), 0.0, null, -1})}});
  const Job job = [&](Context& context) {
    return table.rows(context).group_by("x").aggregate("count(*) as n");
  };
  EXPECT_EQ(run(job, every_layout(table.size())), "x,n\n-1,1\n0,2\n,2\n");
}

TEST(Aggregate, OfNoRowsIsOneRow) {
  for (const std::size_t rows : {0U, 10U}) {
    const Table table = table_of(random_trades(rows, 2, 1));
    const Job job = [&](Context& context) {
      return table.rows(context).where("lot > 1").aggregate("count(*) as n, sum(price) as sum");
    };
    EXPECT_EQ(run(job, every_layout(rows)), "n,sum\n0,\n");
  }
}

TEST(Aggregate, OnlyAFinalIntegerSumOverflows) {
  constexpr std::int64_t big = std::int64_t{1} << 62;
  const Table table({{"x", ints({big, big, big, -big, -big, 5})}});
  const auto sum_where = [&](const char* condition) {
    return run(
        [&](Context& context) { return table.rows(context).where(condition).aggregate("sum(x)"); },
        every_layout(table.size()));
  };
  EXPECT_EQ(sum_where("true"), fmt::format("sum(x)\n{}\n", big + 5));
  EXPECT_EQ(sum_where("x > 0"), "error: integer overflow in \"sum(x)\"");
}

TEST(Filters, KeepTheOrderAndCountWhatIsRequired) {
  const std::vector<Trade> trades = random_trades(10'000, 50, 3);
  std::string expected = "symbol,twice\n";
  std::size_t written = 0;
  std::size_t left_out = 0;
  for (const Trade& trade : trades) {
    if (trade.lot >= 0 && trade.price) {
      expected += fmt::format("{},{}\n", trade.symbol.value_or(""), 2 * *trade.price);
      ++written;
    } else if (trade.lot >= 0) {
      ++left_out;
    }
  }
  expected += fmt::format("{} {} {}", trades.size(), left_out, written);

  const Table table = table_of(trades);
  const TextJob job = [&](Context& context) {
    const Dataset priced =
        table.rows(context).where("lot >= 0").require("price is not null", "no price");
    TextSink sink;
    Summary summary = write(priced.select("symbol, 2 * price as twice"), sink);
    return fmt::format("{}{} {} {}", sink.text(), summary.rows_read, summary.left_out["no price"],
                       summary.rows_written);
  };
  EXPECT_TRUE(run(job, every_layout(table.size())) == expected) << run(job).substr(0, 300);
}

}  // namespace
}  // namespace quern::test
