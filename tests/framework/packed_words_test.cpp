#include "columns/packed_words.h"

#include <gtest/gtest.h>

#include <random>

#include "support/targets.h"

namespace quern::detail {
namespace {

// They differ in `bits` adjacent bits, somewhere.
std::vector<std::uint64_t> words_that_vary(std::mt19937_64& random, std::size_t count,
                                           std::size_t bits) {
  const std::uint64_t field = bits == 0 ? 0 : ~std::uint64_t{0} >> (64 - bits);
  const std::uint64_t mask = field << random() % (65 - bits) % 64;
  const std::uint64_t fixed = random() & ~mask;
  std::vector<std::uint64_t> words(count);
  for (std::uint64_t& word : words) {
    word = fixed | (random() & mask);
  }
  return words;
}

void check_packing(std::mt19937_64& random, std::size_t bits, std::size_t width) {
  const std::size_t rows = random() % 700;
  const std::array halves = {words_that_vary(random, rows, bits),
                             words_that_vary(random, rows, 64 - bits)};
  std::vector<std::uint64_t> words(rows * width);
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] = halves[i % width][i / width];
  }
  Bytes bytes;
  put_words(bytes, words.data(), rows, width);
  if (width == 1 && bits <= 48) {
    EXPECT_LE(bytes.size(), 16 + rows * ((bits + 7) / 8)) << bits << " bits";
  }
  put_words(bytes, words.data(), rows, width);
  WireReader in(bytes);
  get_words(in, nullptr, rows, width, {});
  std::vector<std::uint64_t> back(words.size());
  get_words(in, back.data(), rows, width, {0, rows});
  EXPECT_EQ(back, words) << bits << " bits";
  EXPECT_TRUE(in.done());
}

TEST(PackedWords, ComeBackWholeFromTheBytesThatVary) {
  test::on_every_target([] {
    std::mt19937_64 random(1);
    for (std::size_t turn = 0; turn < 520; ++turn) {
      check_packing(random, turn % 65, 1 + turn % 2);
    }
  });
}

}  // namespace
}  // namespace quern::detail
