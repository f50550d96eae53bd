// Which rank gets which group of an output's rows.

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <utility>

#include "columns/rows.h"
#include "common/row_grouper.h"
#include "exec/engine.h"
#include "expr/loops.h"
#include "support/layouts.h"

namespace quern::test {
namespace {

constexpr std::size_t group_rows = 100;

struct Dealt {
  std::uint64_t groups = 0;
  std::uint64_t rows = 0;
  std::uint64_t moved_rows = 0;
  std::uint64_t misplaced_rows = 0;
};

Batch numbers_from(std::size_t first, std::size_t rows) {
  Batch numbers(rows);
  numbers.add(
      detail::tabulate(Type::Int64, rows, [first](std::size_t row) { return first + row; }));
  return numbers;
}

// Split i has `rows_each` rows, on rank `makers[i]`. Returns what this rank gets. Collective.
Dealt deal(detail::Host& host, const std::vector<std::size_t>& makers, std::size_t rows_each) {
  detail::RowGrouper grouper(host, {group_rows});
  grouper.start(1);
  for (std::size_t split = 0; split < makers.size(); ++split) {
    if (makers[split] == host.rank()) {
      grouper.add({split, 0}, numbers_from(split * rows_each, rows_each));
    }
  }
  Dealt own;
  for (const detail::RowGrouper::Group& group : grouper.end_round(true)) {
    ++own.groups;
    for (std::uint64_t expected = group.number * group_rows; const Batch& piece : group.pieces) {
      for (const std::int64_t number : piece[0].ints()) {
        ++own.rows;
        own.misplaced_rows += std::cmp_equal(number, expected) ? 0U : 1U;
        own.moved_rows += makers.at(expected++ / rows_each) != host.rank() ? 1U : 0U;
      }
    }
  }
  return own;
}

TEST(RowGrouper, MovesOnlyTheRowsOfGroupsThatSpanRanks) {
  const TextJob job = [](Context& context) {
    detail::Host& host = context.engine();
    std::vector<std::size_t> makers;
    for (std::size_t rank = host.ranks(); rank-- != 0;) {
      makers.insert(makers.end(), 21, rank);
    }
    makers.erase(makers.begin());
    // 399 rows each, and 19 fewer at first.
    const Dealt own = deal(host, makers, 19);
    return std::to_string(host.sum(own.groups == 4 && own.moved_rows < 25 ? 0 : 1));
  };
  EXPECT_EQ(run(job, Layouts{{1}, {2}, {3}, {5}}), "0");
}

TEST(RowGrouper, DealsEvenlyWhereverTheRowsWereMade) {
  const TextJob job = [](Context& context) {
    detail::Host& host = context.engine();
    std::string faults;
    for (unsigned seed = 0; seed < 40; ++seed) {
      std::mt19937 random(seed);
      std::vector<std::size_t> makers(random() % 30);
      const std::size_t busy_ranks = 1 + random() % host.ranks();
      std::ranges::generate(makers, [&] { return host.ranks() - 1 - random() % busy_ranks; });
      const std::size_t rows_each = 1 + random() % 250;
      const std::size_t rows = makers.size() * rows_each;
      const std::size_t turn = group_rows * host.ranks();
      const Dealt own = deal(host, makers, rows_each);
      const bool has_too_many = own.groups > (rows + turn - 1) / turn;
      if (host.sum(own.misplaced_rows + (has_too_many ? 1 : 0)) != 0 ||
          host.sum(own.rows) != rows) {
        faults += " " + std::to_string(seed);
      }
    }
    return faults;
  };
  EXPECT_EQ(run(job, Layouts{{1}, {2}, {3}, {5}}), "");
}

TEST(RowGrouper, DealsEarlyIfOneRankMakesAllRows) {
  constexpr std::uint64_t memory = 1 << 20;
  const TextJob job = [](Context& context) {
    constexpr std::size_t rows_each = 1000;
    detail::Host& host = context.engine();
    detail::RowGrouper grouper(host, {1 << 20});
    grouper.start(1);
    std::uint64_t waiting = 0;
    std::uint64_t most_waiting = 0;
    for (std::size_t round = 0; round < 200; ++round) {
      if (host.rank() == host.ranks() - 1) {
        grouper.add({round, 0}, numbers_from(0, rows_each));
      }
      std::uint64_t dealt = 0;
      for (const detail::RowGrouper::Group& group : grouper.end_round(round == 199)) {
        dealt += detail::concat(group.pieces).rows();
      }
      waiting = waiting + rows_each - host.sum(dealt);
      most_waiting = std::max(most_waiting, waiting);
    }
    EXPECT_LE(most_waiting * sizeof(std::int64_t), memory / 6);
    return std::to_string(waiting);
  };
  EXPECT_EQ(run(job, Layouts{{.memory = memory}, {.ranks = 5, .memory = memory}}), "0");
}

TEST(RowGrouper, MayEndAGroupWithTheRowsOfARank) {
  const TextJob job = [](Context& context) {
    detail::Host& host = context.engine();
    detail::RowGrouper grouper(host, {.most_rows = group_rows, .enough_rows = 40});
    grouper.start(1);
    grouper.add({host.rank(), 0}, numbers_from(0, host.rank() == 1 ? 39 : 40));
    std::string sizes;
    for (const detail::RowGrouper::Group& group : grouper.end_round(true)) {
      sizes += std::to_string(detail::concat(group.pieces).rows()) + " ";
    }
    EXPECT_EQ(fmt::to_string(fmt::join(host.all_gather(sizes), "| ")),
              host.ranks() == 1 ? "40 " : "40 | | 79 | 40 ");
    return "";
  };
  EXPECT_EQ(run(job, Layout{4}), "");
}

}  // namespace
}  // namespace quern::test
