#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <regex>
#include <string>

#include "formats/json/value_ends.h"
#include "framing/format.h"

namespace quern::detail {
namespace {

TEST(JsonValueEnds, AgreeWithTheGrammarAtEveryPlace) {
  const std::regex number(R"(-?(0|[1-9][0-9]*)(\.[0-9]+)?)");
  const std::regex string(R"([^"\\\n]*)");
  std::mt19937 random(1);
  for (int round = 0; round < 600; ++round) {
    const std::string_view bytes = round % 3 == 0   ? "0019..--::e\"\\\n\xC3"
                                   : round % 3 == 1 ? "00000123456789999.-:"
                                                    : "0123456789012345678901234567890123456789.:";
    const std::size_t size = random() % 300;
    std::string text(size + record_padding, ' ');
    std::ranges::generate(text, [&] { return bytes[random() % bytes.size()]; });
    const ValueEnds ends({text.data(), size});
    const auto end_of = [&](const std::regex& grammar, std::size_t begin) {
      std::cmatch match;
      const bool is_found = std::regex_search(text.c_str() + begin, text.c_str() + size, match,
                                              grammar, std::regex_constants::match_continuous);
      return begin + (is_found ? match.str().size() : 0);
    };
    for (std::size_t begin = 1; begin <= size; ++begin) {
      if (text[begin - 1] == ':') {
        ASSERT_EQ(ends.of_string(begin), end_of(string, begin)) << text << " at " << begin;
        ASSERT_EQ(ends.of_number(begin), end_of(number, begin)) << text << " at " << begin;
      }
    }
  }
}

}  // namespace
}  // namespace quern::detail
