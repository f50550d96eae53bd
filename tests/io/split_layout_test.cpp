#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "io/sequential_parser.h"
#include "quern/read.h"
#include "support/files.h"
#include "support/layouts.h"

namespace quern::test {
namespace {

Job read_as_text(const std::string& path) {
  return [path](Context& context) {
    return read(context, {path}, {.delimiter = ',', .types = {{"*", Type::Text}}});
  };
}

std::string random_file(std::mt19937& random, std::size_t rows) {
  const std::vector<std::string> fields = {"x",
                                           "",
                                           "yy",
                                           " z ",
                                           "12\" pipe",
                                           R"("")",
                                           R"("a,b")",
                                           "\"\nq,r,s\n\"",
                                           R"("say ""hi""")",
                                           " \"w\" ",
                                           "\"\r\n\"\",\"\",\"\"\n\"",
                                           "\",\""};
  const std::vector<std::string> ends = {"\n", "\r\n", "\r", "\n\n", "\n,,\n", "\na,b,c\n"};
  const std::size_t field_kinds = 1 + random() % fields.size();
  const std::size_t end_kinds = 1 + random() % ends.size();
  std::string text;
  for (std::size_t row = 0; row < rows; ++row) {
    text +=
        fmt::format("{},{},{}{}", fields[random() % field_kinds], fields[random() % field_kinds],
                    fields[random() % field_kinds], ends[random() % end_kinds]);
  }
  if (random() % 3 == 0) {
    text[random() % text.size()] = "\",\nx"[random() % 4];
  }
  return "a,b,c\n" + fmt::format("{0}{0}{0}", "k,l,m\n") +
         text.substr(0, text.size() - random() % 2);
}

void expect_as_sequential(const std::string& text, const Layouts& layouts) {
  const SequentialParser parser(text);
  const std::string path = temp_file(text);
  const std::string actual = run(read_as_text(path), layouts);
  if (const auto line = parser.bad_line()) {
    EXPECT_TRUE(actual.starts_with(fmt::format("error: {}:{}: ", path, *line)))
        << actual << "\nline " << *line << " of\n"
        << text;
    return;
  }
  EXPECT_EQ(actual, parser.as_text()) << text;
}

TEST(CsvSplit, RandomFilesReadAsASequentialParserReadsThem) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 300 && !HasFailure(); ++trial) {
    const std::size_t ranks = trial % 10 == 0 ? 3 : 1;
    expect_as_sequential(random_file(random, 1 + random() % 60),
                         {{}, {ranks, 1, 1 + random() % 40}, {1, 2, 1 + random() % 400}});
  }
}

TEST(CsvSplit, RowsCrossBlocks) {
  std::mt19937 random(8);
  for (int trial = 0; trial < 8; ++trial) {
    expect_as_sequential(random_file(random, 20'000), {{1, 1, 1 << 20}, {2, 2, 30'011}});
  }
}

TEST(CsvSplit, QuotedRowsThatLookLikeDataStayInTheirField) {
  std::string pasted;
  for (int row = 0; row < 1000; ++row) {
    pasted += "Z,9\n";
  }
  const std::string text = "symbol,note\nA,\"" + pasted + "\"\nB,x\n";
  const std::string path = temp_file(text);
  const Job job = [&](Context& context) { return read(context, {path}).select("symbol"); };
  EXPECT_EQ(run(job, every_layout(text.size())), "symbol\nA\nB\n");
}

TEST(CsvSplit, MarksLineEndsAndAMissingLastOneChangeNothing) {
  for (const std::string text :
       {"\xEF\xBB\xBFs,v\r\nA,1\r\nB,2\r\n", "s,v\rA,1\rB,2", "\n\ns,v\nA,1\n\n\nB,2"}) {
    const std::string path = temp_file(text);
    const Job job = [&](Context& context) { return read(context, {path}).select("s, v + 1 as v"); };
    EXPECT_EQ(run(job, every_layout(text.size())), "s,v\nA,2\nB,3\n");
  }
}

TEST(CsvSplit, ARowMayBeLongerThanABlockButNotThanTheLimit) {
  const std::string fits = temp_file("a,b\n1," + std::string(1 << 20, 'x') + "\n2,y\n");
  EXPECT_EQ(run([&](Context& context) { return read(context, {fits}).select("a"); },
                {{}, {2, 2, 100'000}}),
            "a\n1\n2\n");
  const std::string endless = temp_file("a,b\n1,2\n3,\"" + std::string(std::size_t{17} << 20, 'x'));
  EXPECT_EQ(run(read_as_text(endless)), "error: " + endless +
                                            ":3: the row is longer than the limit of 16777216 "
                                            "bytes\n  a quote opens here, and may never be closed");
}

}  // namespace
}  // namespace quern::test
