#include "quern/words.h"

#include <gtest/gtest.h>

#include <random>
#include <sstream>

#include "columns/order.h"

namespace quern::test {
namespace {

TEST(SplitWords, FindsWhatAStreamReads) {
  std::mt19937 random(5);
  for (std::size_t turn = 0; turn < 300; ++turn) {
    Column lines(Type::Text);
    Column expected(Type::Text);
    while (lines.size() < turn % 5) {
      std::string line(random() % 200, ' ');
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

}  // namespace
}  // namespace quern::test
