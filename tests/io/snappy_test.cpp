#include "formats/parquet/read/snappy.h"

#include <gtest/gtest.h>
#include <snappy.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "support/random.h"

namespace quern::test {
namespace {

// Both sides are exactly as long as they must be, so that a sanitizer sees any step outside.
std::optional<std::string> own_expansion(const std::string& block, std::size_t size) {
  const std::vector<char> in(block.begin(), block.end());
  std::vector<char> out(size);
  return detail::parquet::expand_snappy({in.data(), in.size()}, out)
             ? std::optional(std::string(out.begin(), out.end()))
             : std::nullopt;
}

std::optional<std::string> library_expansion(const std::string& block, std::size_t size) {
  std::size_t claimed = 0;
  std::string out;
  const bool is_sound = snappy::GetUncompressedLength(block.data(), block.size(), &claimed) &&
                        claimed == size && snappy::Uncompress(block.data(), block.size(), &out);
  return is_sound ? std::optional(out) : std::nullopt;
}

std::string text_with_repeats(Random& random) {
  std::string text = random.text(random.below(3), "ab");
  for (const std::size_t size = random.below(random.one_in(20) ? 150'000 : 1500);
       text.size() < size;) {
    const std::size_t length = 1 + random.below(random.pick(std::array{4U, 20U, 400U}));
    if (text.empty() || random.one_in(2)) {
      text += random.text(length, "abcdefghijklmnopqrstuvwxyz");
      continue;
    }
    const std::size_t offset = 1 + random.below(std::min<std::size_t>(
                                       text.size(), random.pick(std::array{3U, 20U, 70'000U})));
    for (std::size_t i = 0; i < length; ++i) {
      text += text[text.size() - offset];
    }
  }
  return text;
}

TEST(Snappy, ExpandsAndRefusesWhatTheLibraryDoes) {
  Random random(1);
  std::size_t refused = 0;
  for (int round = 0; round < 1500; ++round) {
    const std::string text = text_with_repeats(random);
    std::string block;
    snappy::Compress(text.data(), text.size(), &block);
    ASSERT_EQ(own_expansion(block, text.size()), text) << round;
    ASSERT_EQ(own_expansion(block, text.size() + 1), std::nullopt) << round;
    for (int damage = 0; damage < 4; ++damage) {
      std::string damaged = block;
      damaged[random.below(block.size())] = static_cast<char>(random.bits());
      damaged.resize(damage == 0 ? random.below(block.size()) : block.size());
      const auto expected = library_expansion(damaged, text.size());
      ASSERT_EQ(own_expansion(damaged, text.size()), expected) << round;
      refused += expected ? 0U : 1U;
    }
  }
  EXPECT_GT(refused, 1500U);
}

// The library's compressor writes none.
TEST(Snappy, TakesOffsetsOfFourBytes) {
  const std::string letters(40, 'x');
  const std::string block = std::string(
                                "\x31\x08"
                                "abc"
                                "\x17\x03\0\0\0"
                                "\x9C",
                                11) +
                            letters;
  EXPECT_EQ(own_expansion(block, 49), "abcabcabc" + letters);
}

}  // namespace
}  // namespace quern::test
