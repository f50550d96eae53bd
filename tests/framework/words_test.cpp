#include "quern/words.h"

#include <gtest/gtest.h>

#include <random>
#include <sstream>

#include "columns/order.h"
#include "support/targets.h"

namespace quern::test {
namespace {

void expect_words_of_a_stream() {
  std::mt19937 random(5);
  for (std::size_t turn = 0; turn < 300; ++turn) {
    Column lines(Type::Text);
    Column expected(Type::Text);
    while (lines.size() < turn % 5) {
      std::string line(random() % (turn % 7 == 0 ? 5000 : 200), ' ');
      for (char& byte : line) {
        byte = random() % (2 + turn % 30) == 0 ? " \t"[random() % 2] : "ab\xC3\0"[random() % 4];
      }
      lines.append_text(line);
      std::istringstream in(line);
      for (std::string word; in >> word;) {
        expected.append_text(word);
      }
    }
    const Column words = split_words(lines, "\t ");
    ASSERT_EQ(words.size(), expected.size());
    for (std::size_t i = 0; i < words.size(); ++i) {
      ASSERT_EQ(words.text(i), expected.text(i));
      ASSERT_EQ(std::memcmp(&detail::Storage::cells(words)[i], &detail::Storage::cells(expected)[i],
                            sizeof(detail::TextCell)),
                0);
    }
  }
}

TEST(SplitWords, FindsWhatAStreamReads) { on_every_target(expect_words_of_a_stream); }

}  // namespace
}  // namespace quern::test
