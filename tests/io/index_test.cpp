#include "formats/csv/index.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <random>

namespace quern::detail {
namespace {

// Mostly well-formed, so that the vector route does not always give up.
std::string random_block(std::mt19937& random) {
  const std::vector<std::string> fields = {"",      "1.5",      "abcdefghijk", " x ",
                                           R"("")", R"("a,b")", "\"\n\r\n\"",  R"("say ""hi""")"};
  const std::vector<std::string> ends = {",", ",", ",", "\n", "\r\n", "\r"};
  const std::size_t field_kinds = 1 + random() % fields.size();
  const std::size_t end_kinds = 1 + random() % ends.size();
  const bool has_plain_stretches = random() % 2 == 0;
  std::string text;
  while (text.size() < 400) {
    text += fields[random() % field_kinds] + ends[random() % end_kinds];
    if (has_plain_stretches) {
      const std::string quote = random() % 4 == 0 ? "\"" : "";
      text.append(quote).append(random() % 100, 'x').append(",\n,");
      text.append(random() % 100, 'y').append(quote).append(ends[random() % end_kinds]);
    }
  }
  if (random() % 4 == 0) {
    text[random() % text.size()] = "\" x"[random() % 3];
  }
  return text.substr(0, random() % text.size());
}

auto essentials(const Index& index) {
  return std::tuple(RowList(index.bounds(), index.bounds() + index.fields + 1), index.rows,
                    index.spoiled, index.ends_in_quotes, index.has_returns, index.has_spaces,
                    index.has_quotes);
}

// Which must be that of the scalar twin.
Index checked_index(const std::string& text, const Dialect& dialect, char padding) {
  const std::string padded = text + "\n" + std::string(index_padding, padding);
  Index expected;
  Index actual;
  scalar::build_index({padded.data(), text.size()}, dialect, expected);
  build_index({padded.data(), text.size()}, dialect, actual);
  EXPECT_EQ(essentials(actual), essentials(expected)) << text;
  return actual;
}

TEST(CsvIndex, EveryInstructionSetMatchesTheScalarTwin) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::mt19937 random(1);
    for (int trial = 0; trial < 4000; ++trial) {
      Dialect dialect;
      dialect.spaces =
          trial % 3 == 0 ? Dialect::Spaces::Kept : Dialect::Spaces::DroppedOutsideQuotes;
      dialect.quote = trial % 10 == 0 ? std::nullopt : dialect.quote;
      const std::string text = random_block(random);
      const Index actual = checked_index(text, dialect, ",\"\r\n"[trial % 4]);
      ASSERT_FALSE(HasFailure()) << hwy::TargetName(target);
      ASSERT_TRUE(actual.needs_decoding || !dialect.quote ||
                  text.find(R"(y "")") == std::string::npos)
          << text;
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

// Long stretches with no quote, CR or space take a route of their own.
TEST(CsvIndex, PlainTextMatchesTheScalarTwinInAnyDialect) {
  const std::string delimiters = ",\t !|\xA7";
  const std::string quotes = "\"'~";
  const std::string rare = std::string("\"'~ \r\t!\xFF\x80") + '\0';
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::mt19937 random(2);
    for (int trial = 0; trial < 3000; ++trial) {
      Dialect dialect;
      dialect.delimiter = delimiters[random() % delimiters.size()];
      dialect.quote = quotes[random() % quotes.size()];
      dialect.quote = trial % 10 == 0 ? std::nullopt : dialect.quote;
      const std::size_t shortest = random() % 2;
      const std::size_t lengths = std::size_t{1} << random() % 8;
      std::string text;
      for (const std::size_t size = random() % 1500; text.size() <= size;) {
        text.append(shortest + random() % lengths, 'x');
        text += random() % 4 == 0 ? '\n' : dialect.delimiter;
      }
      for (std::size_t odd = random() % 3; odd != 0; --odd) {  // often at a chunk's edge
        text[(random() % 2 == 0 ? random() : 64 * random() - random() % 2) % text.size()] =
            rare[random() % rare.size()];
      }
      checked_index(text, dialect, dialect.delimiter);
      ASSERT_FALSE(HasFailure()) << hwy::TargetName(target);
    }
    for (std::string row : {"\n", "x\n", "x,\n"}) {  // Line ends are counted in single bytes.
      while (row.size() < 30'000) {
        row += row;
      }
      checked_index(row, Dialect(), ',');
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace quern::detail
