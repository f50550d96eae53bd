#include "columns/streaks.h"

#include <gtest/gtest.h>

#include <random>

#include "columns/storage.h"

namespace quern::detail {
namespace {

// Neighbouring streaks differ in one word.
std::vector<std::uint64_t> words_in_streaks(std::mt19937_64& random, std::size_t rows,
                                            std::size_t width, std::size_t longest) {
  std::vector<std::uint64_t> words;
  for (std::vector<std::uint64_t> value(width); words.size() < rows * width;) {
    value[random() % width] ^= std::uint64_t{1} << random() % 64;
    for (std::size_t left = 1 + random() % longest; left != 0; --left) {
      words.insert(words.end(), value.begin(), value.end());
    }
  }
  words.resize(rows * width);
  return words;
}

TEST(Streaks, GiveBackAnyChosenRows) {
  std::mt19937_64 random(1);
  std::size_t stored = 0;
  for (std::size_t turn = 0; turn < 2000; ++turn) {
    const std::size_t width = 1 + turn % 2;
    const std::size_t rows = 1 + random() % 900;
    const auto words = words_in_streaks(random, rows, width, std::size_t{1} << random() % 11);
    Stride chosen{random() % rows, 0, turn % 3 == 0 ? 1 + random() % rows : 1};
    chosen.count = random() % ((rows - 1 - chosen.first) / chosen.step + 2);
    std::vector<std::uint64_t> expected(chosen.count * width);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      expected[i] = words[(chosen.first + i / width * chosen.step) * width + i % width];
    }
    Bytes bytes = "before";
    const bool is_stored = put_streaks(bytes, words.data(), rows, width);
    EXPECT_LE(bytes.size(), 14 + (is_stored ? rows : 0));
    WireReader in(bytes);
    EXPECT_EQ(in.next(6), "before");
    std::vector<std::uint64_t> back(expected.size());
    ASSERT_EQ(get_streaks(in, back.data(), width, chosen), is_stored);
    EXPECT_TRUE(in.done());
    EXPECT_TRUE(!is_stored || back == expected) << "turn " << turn;
    stored += is_stored ? 1 : 0;
  }
  EXPECT_GT(stored, 500U);
  EXPECT_LT(stored, 1500U);
}

TEST(Streaks, ShrinkASortedColumnAndKeepItsNulls) {
  constexpr std::size_t rows = 4000;
  Column column = Storage::uninitialized(Type::Int64, rows);
  std::uint8_t* const nulls = Storage::make_nulls(column);
  for (std::size_t row = 0; row < rows; ++row) {
    column.ints()[row] = static_cast<std::int64_t>(row / 1000 * 987'654'321);
    nulls[row] = row % 7 == 0 ? 1 : 0;
  }
  Bytes bytes;
  put_column(bytes, column);
  EXPECT_LT(bytes.size(), rows + 100);
  const Column back = WireReader(bytes).get_column(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    ASSERT_EQ(back.ints()[row], column.ints()[row]);
    ASSERT_EQ(back.is_null(row), row % 7 == 0);
  }
}

}  // namespace
}  // namespace quern::detail
