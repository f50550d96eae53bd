#include <gtest/gtest.h>

#include "quern/read.h"
#include "support/files.h"
#include "support/layouts.h"

namespace quern::test {
namespace {

// Read both by position and as a stream, which another encoding's name brings about.
std::string read_with(const std::string& text, const ReadOptions& options) {
  const std::string path = temp_file(text);
  const Layouts layouts = {{}, {1, 2, 1}, {3, 1, 4}};
  const std::string result =
      run([&](Context& context) { return read(context, {path}, options); }, layouts);
  ReadOptions streamed = options;
  streamed.encoding = "ISO-8859-1";
  EXPECT_EQ(run([&](Context& context) { return read(context, {path}, streamed); }, layouts),
            result);
  return result.starts_with("error: ") ? result.substr(result.find(".csv") + 4) : result;
}

TEST(Dialects, DifferInSpacesEmptyLinesAndQuotes) {
  const std::string spaced = "a\n x \n\n\" y \"\n";
  EXPECT_EQ(read_with(spaced, {}), "a\nx\n y \n");
  EXPECT_EQ(read_with(spaced, {.dialect = "default"}), "a\n x \n y \n");
  EXPECT_EQ(read_with(spaced, {.dialect = "trim"}), "a\nx\ny\n");
  EXPECT_EQ(read_with(spaced, {.dialect = "rfc4180"}), "a\n x \n\n y \n");
  EXPECT_EQ(read_with("a\tb\n x,y \t \"z\" \n", {.dialect = "tdf"}), "a,b\nx,y,z\n");
  EXPECT_EQ(read_with("a\n\"x\"y\"z\"\n", {.dialect = "excel"}), "a\nxy\"z\"\n");
  EXPECT_TRUE(read_with("a\n\"x\"y\n", {.dialect = "rfc4180"})
                  .starts_with(":2: text follows a closing quote"));
  EXPECT_EQ(read_with("a\tb\n\\N\t\"x\\ty\\\nz\\\\\n", {.dialect = "mysql"}),
            "a,b\n,\"x\ty\nz\\\n");
}

TEST(Dialects, ANamedOneGuessesNothing) {
  EXPECT_EQ(read_with("1,2\nx,y\n1,2\n,\n", {.dialect = "default"}), "1,2\nx,y\n1,2\n,\n");
  EXPECT_EQ(read_with("a,b\n", {.dialect = "default", .header = false}), "col0,col1\na,b\n");
}

TEST(Dialects, OptionsOverruleTheGuess) {
  EXPECT_EQ(read_with("a b\n'x y' 'it''s'\n", {.delimiter = ' ', .quote = '\''}),
            "a,b\nx y,it's\n");
  EXPECT_EQ(read_with("a,b\n\"x,y\"\n", {.quote = '\0'}), "a,b\n\"x,y\"\n");
  EXPECT_EQ(read_with("a,b\n\"x\\\"\",y\\,z\n", {.escape = '\\'}), "a,b\nx\",y,z\n");
  EXPECT_EQ(read_with("# a \"note\na,b\n#,\n1,#\n", {.comment = '#'}), "a,b\n1,#\n");
  EXPECT_EQ(read_with("\"odd,title\r\nx,y\ra,b\n1,2\n", {.skip = 2}), "a,b\n1,2\n");
  EXPECT_EQ(read_with("1,2\n3,4\n", {.header = true}), "1,2\n3,4\n");
  EXPECT_EQ(read_with("a,b\n1,2\n", {.header = true, .names = {"x", "y"}}), "x,y\n1,2\n");
  EXPECT_TRUE(read_with("a,b\n1,2\n", {.names = {"x", "y"}})
                  .starts_with(":1: the columns are given names"));
  EXPECT_TRUE(read_with("a\nb\n" + std::string(50, 'x') + "\nc\n", {.max_row_size = 20})
                  .starts_with(":3: the row is longer than"));
}

TEST(Footer, IsSkippedOrElseNamed) {
  EXPECT_EQ(read_with("a,b\n1,2\n3,4\n\n2 rows\n,\n\"end\n\n", {.skip_footer = 2}),
            "a,b\n1,2\n3,4\n");
  EXPECT_EQ(read_with("a,b\n1,2\n", {.skip_footer = 1}), "a,b\n");
  const std::string totals = "s,v\nA,1\nB,2\nTotal,3\n\n";
  EXPECT_TRUE(read_with(totals, {}).starts_with(":4: this row at the end looks like totals"));
  EXPECT_EQ(read_with(totals, {.skip_footer = 0}), "s,v\nA,1\nB,2\nTotal,3\n");
  EXPECT_EQ(read_with("s,v\nA,1\nSUM,3\n", {}), "s,v\nA,1\nSUM,3\n");
}

TEST(Union, FillsWhatAFileLacksWithNulls) {
  const std::vector<std::string> inputs = {temp_file("a,b\n1,2\n"), temp_file("c,a\nx,3\n")};
  EXPECT_EQ(run([&](Context& context) { return read(context, inputs, {.union_columns = true}); },
                every_layout(16)),
            "a,b,c\n1,2,\n3,,x\n");
}

}  // namespace
}  // namespace quern::test
