// What the engine does with rows as keys, against the standard library on plain values.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <unordered_map>

#include "aggregate/key_table.h"
#include "columns/wire.h"
#include "shuffle/sort.h"
#include "support/random_rows.h"
#include "support/targets.h"

namespace quern::test {
namespace {

using detail::RowList;

TEST(SortRows, AgreesWithStableSort) {
  Random random(1);
  for (int round = 0; round < 400 && !HasFailure(); ++round) {
    const std::vector<Type> types = random_types(random);
    const Batch batch = random_batch(random, types, random.below(round % 4 == 0 ? 3000 : 40));
    detail::SortKeys keys(random.below(5));
    for (detail::SortKey& key : keys) {
      key = {random.below(types.size()), random.one_in(3)};
    }
    const RowList expected = by_stable_sort(rows_of(batch), keys);
    on_every_target([&] { EXPECT_EQ(sort_rows(batch, keys), expected) << "round " << round; });
  }
}

TEST(SortRows, FindsTheOneRowThatSeriesHaveOutOfOrder) {
  std::mt19937_64 random(8);
  for (int round = 0; round < 300; ++round) {
    std::vector<std::array<std::int64_t, 3>> rows(400);
    for (std::int64_t row = 0; auto& [series, time, other] : rows) {
      std::tie(series, time, other) = std::tuple(row / 100, row % 100 / 2, row % 100);
      ++row;
    }
    rows[random() % rows.size()][random() % 3] += static_cast<std::int64_t>(random() % 7) - 3;
    Batch batch(rows.size());
    for (std::size_t key = 0; key < 3; ++key) {
      Column column(Type::Int64);
      std::ranges::for_each(rows, [&](const auto& row) { column.append_int(row[key]); });
      batch.add(std::move(column));
    }
    RowList expected = detail::all_rows(rows.size());
    std::ranges::stable_sort(expected, {}, [&](std::uint32_t row) { return rows[row]; });
    ASSERT_EQ(detail::sort_rows(batch, detail::leading_keys(3)), expected) << "round " << round;
  }
}

TEST(KeyStarts, AreWhereSortedRowsChange) {
  Random random(2);
  for (int round = 0; round < 200; ++round) {
    const Batch batch = random_batch(random, random_types(random), random.below(200));
    const detail::SortKeys keys = detail::leading_keys(batch.columns().size());
    const Batch sorted = detail::take(batch, by_stable_sort(rows_of(batch), keys));
    const std::vector<Row> rows = rows_of(sorted);
    RowList expected = detail::all_rows(rows.size());
    std::erase_if(expected, [&](std::uint32_t i) { return i > 0 && rows[i] == rows[i - 1]; });
    ASSERT_EQ(key_starts(sorted, keys), expected) << "round " << round;
  }
}

/// Numbers keys as a KeyTable should.
struct Numbering {
  RowList look_up(const Batch& batch, bool inserts) {
    RowList found;
    for (const Row& row : rows_of(batch)) {
      if (inserts && numbers.emplace(row, keys.size()).second) {
        keys.push_back(row);
      }
      found.push_back(numbers.contains(row) ? numbers[row] : detail::KeyTable::missing);
    }
    return found;
  }

  std::map<Row, std::uint32_t> numbers;
  std::vector<Row> keys;
};

TEST(KeyTable, AgreesWithAMap) {
  Random random(3);
  for (int round = 0; round < 150; ++round) {
    const std::vector<Type> types = random_types(random);
    detail::KeyTable table(types);
    Numbering expected;
    for (int step = 0; step < 5; ++step) {
      const Batch batch = random_batch(random, types, random.below(300));
      ASSERT_EQ(table.find(batch), expected.look_up(batch, false)) << "round " << round;
      ASSERT_EQ(table.insert(batch), expected.look_up(batch, true)) << "round " << round;
    }
    ASSERT_TRUE(rows_of(table.keys()) == expected.keys) << "round " << round;
  }
}

// Long stretches follow the keys' own order, and end anywhere in a batch or in the table.
TEST(KeyTable, FindsWhereASweepThroughItsKeysEnds) {
  Random random(9);
  for (int round = 0; round < 30; ++round) {
    const std::vector<Type> types = random_types(random);
    const Batch all = random_batch(random, types, 1500);
    const std::vector<Row> rows = rows_of(all);
    std::set<Row> seen;
    RowList distinct = detail::all_rows(all.rows());
    std::erase_if(distinct, [&](std::uint32_t row) { return !seen.insert(rows[row]).second; });
    detail::KeyTable table(types);
    Numbering expected;
    for (std::size_t step = 1; step <= 4; ++step) {
      RowList chosen;
      for (std::size_t next = 0; chosen.size() < 2000;
           next += step > 1 && random.one_in(150) ? 2U : 1U) {
        chosen.push_back(distinct[next % (distinct.size() * step / 5 + 1)]);
      }
      const Batch batch = detail::take(all, chosen);
      ASSERT_EQ(table.find(batch), expected.look_up(batch, false)) << "round " << round;
      ASSERT_EQ(table.insert(batch), expected.look_up(batch, true)) << "round " << round;
    }
  }
}

// Among so many, some dozens of pairs share a hash.
TEST(KeyTable, TellsASweepsZeroFromTheNullThatItHolds) {
  constexpr std::size_t rows = 2000;
  const auto keys = [](bool is_text_last, std::optional<std::size_t> null_row) {
    Column zeros(Type::Int64, rows);
    Column names(Type::Text);
    for (std::size_t row = 0; row < rows; ++row) {
      names.append_text(std::to_string(row));
    }
    if (null_row) {
      zeros.set_null(*null_row);
    }
    Batch batch(rows);
    batch.add(is_text_last ? zeros : names);
    batch.add(is_text_last ? names : zeros);
    return batch;
  };
  for (const bool is_text_last : {false, true}) {
    const Batch known = keys(is_text_last, 1000);
    detail::KeyTable table({known[0].type(), known[1].type()});
    RowList expected = table.insert(known);
    expected[1000] = detail::KeyTable::missing;
    EXPECT_EQ(table.find(keys(is_text_last, std::nullopt)), expected);
  }
}

TEST(KeyTable, TellsKeysApartInATableThatOutgrowsTheCache) {
  Random random(7);
  detail::KeyTable table({Type::Int64});
  std::unordered_map<std::int64_t, std::uint32_t> numbers;
  for (int step = 0; step < 1000; ++step) {
    const bool inserts = step % 3 != 2;
    Column keys(Type::Int64, 1001);
    RowList expected;
    for (std::int64_t& key : keys.ints()) {
      key = static_cast<std::int64_t>(Random(random.below(1'000'000)).bits());
      if (inserts) {
        numbers.emplace(key, numbers.size());
      }
      expected.push_back(numbers.contains(key) ? numbers[key] : detail::KeyTable::missing);
    }
    Batch batch(keys.size());
    batch.add(std::move(keys));
    ASSERT_EQ(inserts ? table.insert(batch) : table.find(batch), expected) << "step " << step;
  }
}

// Of every length, each differs from a base in one byte, or begins the next.
TEST(KeyTable, TellsLongTextsApartInRunsAndCycles) {
  Random random(5);
  std::vector<std::string> texts;
  for (std::size_t size = 13; size < 70; ++size) {
    for (std::size_t place = 0; place <= size; ++place) {
      texts.push_back(std::string(size + 1, 'a').replace(place, 1, "b").substr(0, size));
    }
  }
  detail::KeyTable table({Type::Text});
  Numbering expected;
  for (int step = 0; step < 6; ++step) {
    Column column(Type::Text);
    std::size_t next = 0;
    while (column.size() < 3000) {
      next += random.one_in(20) ? random.below(70) : random.below(2);
      column.append_text(texts[next % texts.size()]);
    }
    Batch batch(column.size());
    batch.add(std::move(column));
    ASSERT_EQ(table.find(batch), expected.look_up(batch, false)) << "step " << step;
    ASSERT_EQ(table.insert(batch), expected.look_up(batch, true)) << "step " << step;
  }
  ASSERT_TRUE(rows_of(table.keys()) == expected.keys);
}

TEST(Batches, ScatterToTheirBinsInOrder) {
  Random random(6);
  for (int round = 0; round < 100; ++round) {
    const Batch batch = random_batch(random, random_types(random), random.below(60));
    RowList bins;
    RowList sizes(1 + random.below(9));
    std::vector<std::vector<Row>> expected(sizes.size());
    for (const Row& row : rows_of(batch)) {
      ++sizes[bins.emplace_back(random.below(sizes.size()))];
      expected[bins.back()].push_back(row);
    }
    const std::vector<Batch> scattered = detail::scatter(batch, bins, sizes);
    for (std::size_t bin = 0; bin < sizes.size(); ++bin) {
      ASSERT_TRUE(rows_of(scattered[bin]) == expected[bin]) << "round " << round;
    }
  }
}

TEST(Batches, KeepTheirRowsWhenCutSentAndJoined) {
  Random random(4);
  for (int round = 0; round < 200; ++round) {
    const std::vector<Type> types = random_types(random);
    std::vector<Batch> received;
    std::vector<Row> expected;
    for (int step = 0; step < 3; ++step) {
      const Batch batch = random_batch(random, types, 50);
      const std::vector<Row> rows = rows_of(batch);
      const std::size_t begin = random.below(25);
      const std::size_t count = random.below(25);
      std::ranges::copy(std::span(rows).subspan(begin, count), std::back_inserter(expected));
      detail::Bytes bytes;
      detail::put_batch(bytes, detail::slice(batch, begin, count));
      received.push_back(detail::WireReader(bytes).get_batch());
    }
    ASSERT_TRUE(rows_of(detail::concat(received)) == expected) << "round " << round;
  }
}

TEST(DenseKeys, KeepTheirNumbersAsTheRangeGrowsAndFills) {
  std::mt19937_64 random(7);
  for (int round = 0; round < 200; ++round) {
    detail::KeyTable table({Type::Int64});
    std::map<std::optional<std::int64_t>, std::uint32_t> numbers;
    const std::uint64_t centre =
        std::array<std::uint64_t, 3>{0, INT64_MAX, INT64_MAX - 3000}[random() % 3];
    std::uint64_t spread = 1;
    for (int step = 0; step < 30; ++step) {
      spread = std::min<std::uint64_t>(spread * (1 + random() % 2), 10'000);
      Column keys(Type::Int64, random() % 2 == 0 ? random() % 3 : random() % 300);
      const bool inserts = step % 3 != 2;
      RowList expected;
      for (std::size_t row = 0; row < keys.size(); ++row) {
        std::optional<std::int64_t> key;
        if (random() % 200 == 0) {
          keys.set_null(row);
        } else {
          key = keys.ints()[row] =
              static_cast<std::int64_t>(centre + random() % (2 * spread) - spread);
        }
        if (inserts) {
          numbers.emplace(key, numbers.size());
        }
        expected.push_back(numbers.contains(key) ? numbers[key] : detail::KeyTable::missing);
      }
      Batch batch(keys.size());
      batch.add(std::move(keys));
      ASSERT_EQ(inserts ? table.insert(batch) : table.find(batch), expected) << round;
    }
  }
}

}  // namespace
}  // namespace quern::test
