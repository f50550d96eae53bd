// The parts of a merge, against the standard library on plain values.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "columns/search.h"
#include "shuffle/block_bytes.h"
#include "shuffle/runs.h"
#include "shuffle/slices.h"
#include "support/random_rows.h"
#include "support/targets.h"

namespace quern::test {
namespace {

using detail::Bytes;

TEST(Search, FindsEveryPlaceFromEveryGuess) {
  for (int end = 3; end < 24; ++end) {
    for (int place = 3; place <= end; ++place) {
      const auto is_past = [&](int index) {
        EXPECT_TRUE(3 <= index && index < end);
        return index >= place;
      };
      for (int guess = 0; guess < end + 3; ++guess) {
        ASSERT_EQ(detail::search_near(3, guess, end, is_past), place) << guess << ", " << end;
      }
    }
  }
}

TEST(CompareRows, OrdersTextsByTheirUnsignedBytes) {
  Random random(1);
  Column texts(Type::Text);
  while (texts.size() < 300) {
    texts.append_text(std::string(random.below(13), 'a') +
                      random.text(random.below(3), std::string_view("a\0\xff", 3)));
  }
  for (std::size_t i = 0; i < texts.size(); ++i) {
    for (std::size_t j = 0; j < texts.size(); ++j) {
      ASSERT_EQ(detail::compare_values(texts, i, texts, j) <=> 0, texts.text(i) <=> texts.text(j));
    }
  }
}

TEST(Blocks, GiveAnyEvenlySpacedRowsAsOneBatch) {
  Random random(2);
  for (int round = 0; round < 200 && !HasFailure(); ++round) {
    const std::vector<Type> types = random_types(random);
    std::array<Bytes, 3> blocks;
    std::vector<detail::BlockRows> parts;
    std::vector<Row> expected;
    for (Bytes& block : blocks) {
      const Batch batch = random_batch(random, types, 1 + random.below(300));
      detail::put_block(block, batch);
      const std::vector<Row> rows = rows_of(batch);
      detail::Stride stride{random.below(rows.size()), 0,
                            1 + (random.one_in(2) ? 0 : random.below(40))};
      for (std::size_t row = stride.first; row < rows.size() && !random.one_in(200);
           row += stride.step, ++stride.count) {
        expected.push_back(rows[row]);
      }
      parts.push_back({block, stride});
    }
    on_every_target(
        [&] { EXPECT_TRUE(rows_of(detail::get_blocks(parts)) == expected) << "round " << round; });
  }
}

/// Sorted pieces of some rows, whose keys are a series and a row's number.
struct DealtRows {
  /// It deals them in stretches, and packs most of the pieces.
  DealtRows(Random& random, std::size_t series_rows) {
    Column series(Type::Text);
    Column numbers(Type::Int64);
    std::vector<detail::RowList> dealt(1 + random.below(random.one_in(4) ? 300 : 6));
    const auto stretch = random.pick(std::array<std::size_t, 3>{1, 40, 3000});
    for (std::uint32_t row = 0, key = 100'000, piece = 0; row < 8000; ++row) {
      key += random.one_in(series_rows) ? 1U : 0U;
      piece =
          random.one_in(stretch) ? static_cast<std::uint32_t>(random.below(dealt.size())) : piece;
      series.append_text(std::to_string(key));
      numbers.append_int(row);
      dealt[piece].push_back(row);
    }
    all.add(std::move(series));
    all.add(std::move(numbers));
    std::erase(dealt, detail::RowList());
    for (const detail::RowList& some : dealt) {
      add(detail::take(all, some), some.size() > 1 && !random.one_in(4));
    }
  }

  void add(const Batch& batch, bool is_packed) {
    if (!is_packed) {
      rows.pieces.push_back({batch, 0, batch.rows()});
      return;
    }
    const auto block = std::make_shared<Bytes>();
    detail::put_block(*block, batch);
    rows.packed.emplace_back(detail::SharedBytes{block, *block}, batch.bytes(), keys);
  }

  detail::SortKeys keys = detail::leading_keys(2);
  Batch all = Batch(8000);
  detail::RoundRows rows;
};

// Returns how many slices claim whole series.
std::size_t check_slices(Random& random, detail::Team& team, std::size_t series_rows) {
  constexpr std::size_t count = 8;
  DealtRows dealt(random, series_rows);
  detail::Slices slices(team, std::move(dealt.rows), dealt.keys, 1, count);
  std::vector<Row> taken;
  std::vector<std::pair<std::size_t, std::size_t>> whole;
  for (std::size_t slice = 0; slice < count; ++slice) {
    const std::size_t first = taken.size();
    detail::for_merged(slices.take(slice), dealt.keys, [&](const Batch& rows) {
      std::ranges::move(rows_of(rows), std::back_inserter(taken));
    });
    if (slices.has_whole_series(slice) && taken.size() != first) {
      whole.emplace_back(first, taken.size());
    }
  }
  EXPECT_TRUE(taken == rows_of(dealt.all));
  // The first series and the last may go on in other rounds.
  for (const auto& [first, end] : whole) {
    EXPECT_TRUE(first != 0 && taken[first - 1][0] != taken[first][0]);
    EXPECT_TRUE(end != taken.size() && taken[end - 1][0] != taken[end][0]);
  }
  return whole.size();
}

TEST(Slices, HaveAllRowsInOrderAndKeepShortSeriesWhole) {
  Random random(3);
  detail::Team team(2);
  for (int round = 0; round < 30 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    EXPECT_EQ(check_slices(random, team, 20), 6);
    check_slices(random, team, 500);
    check_slices(random, team, 4000);
  }
}

// Of five runs, each with 1,000 keys in a row, that start so far apart.
std::size_t depth_of_runs(std::int64_t apart) {
  detail::Workspace workspace{
      .run_bytes = 1 << 20, .block_bytes = 256, .resident_limit = 1 << 20, .scratch = {}};
  detail::Runs runs(workspace, detail::leading_keys(1), 1);
  for (std::int64_t run = 0; run < 5; ++run) {
    Column keys(Type::Int64);
    for (std::int64_t key = 0; key < 1000; ++key) {
      keys.append_int((run * apart) + key);
    }
    Batch batch(keys.size());
    batch.add(std::make_shared<const Column>(std::move(keys)));
    runs.add_run(batch);
  }
  return runs.depth(4);
}

TEST(Runs, AreAsDeepAsTheyOverlap) {
  EXPECT_EQ(depth_of_runs(1000), 1U);
  EXPECT_EQ(depth_of_runs(300), 2U);
  EXPECT_EQ(depth_of_runs(0), 4U);
}

}  // namespace
}  // namespace quern::test
