#include <gtest/gtest.h>

#include "quern/read.h"
#include "support/files.h"
#include "support/layouts.h"

namespace quern::test {
namespace {

Job select(const std::vector<std::string>& inputs, const std::string& columns) {
  return [=](Context& context) { return read(context, inputs).select(columns); };
}

// Long enough that the sample misses `odd_row`, which is line 100,002.
std::string file_with_late(const std::string& odd_row, const std::string& usual_row) {
  std::string text = "k,v\n";
  for (int row = 0; row < 200'000; ++row) {
    text += row == 100'000 ? odd_row : usual_row;
  }
  return temp_file(text);
}

const Layouts few_layouts = {{}, {3, 2, 50'021}};

TEST(Read, FoldersAreSortedAndSkipHiddenNames) {
  const std::string folder = temp_folder() + "/prices [2024]";
  write_file(folder + "/b/BRK.B.csv", "v\n2");
  write_file(folder + "/a.txt", "v\n1\n");
  write_file(folder + "/empty.csv", "");
  write_file(folder + "/header only.csv", "v\n");
  write_file(folder + "/_SUCCESS", "v\n8\n");
  write_file(folder + "/.hidden/x.csv", "v\n9\n");
  EXPECT_EQ(run(select({folder}, "file_stem() as s, v"), every_layout(20)), "s,v\na,1\nBRK.B,2\n");
  EXPECT_EQ(run(select({folder + "/*/*.csv", folder + "/a.txt"}, "v")), "v\n2\n1\n");
  EXPECT_EQ(run(select({folder + "/*.tsv"}, "v")), "error: no file matches " + folder + "/*.tsv");
}

TEST(Read, FilesAreMatchedByColumnName) {
  const std::string first = temp_file("a,b,c\n1,2,3\n");
  const std::string second = temp_file("B;A\n5;4\n");
  EXPECT_EQ(run(select({first, second}, "a, b"), every_layout(20)), "a,b\n1,2\n4,5\n");
  EXPECT_TRUE(run(select({first, second}, "c"), every_layout(20))
                  .starts_with("error: " + second + " lacks the column \"c\""));
}

TEST(Read, EveryFileIsLookedAtHoweverSmall) {
  const std::string large = file_with_late("A,1\n", "A,1\n");
  const std::string wider = temp_file("k,v,extra\nB,2,3\n");
  const auto total = [&](const std::string& odd_file) {
    return run(
        [&](Context& context) {
          return read(context, {large, odd_file, large}).aggregate("sum(v) as v");
        },
        few_layouts);
  };
  EXPECT_EQ(total(wider), "v\n400002\n");
  EXPECT_TRUE(run(select({large, wider, large}, "*"), few_layouts)
                  .starts_with("error: " + large + " lacks the column"));
  const std::string junk = temp_file("Too Many Requests");
  EXPECT_TRUE(total(junk).starts_with("error: " + junk +
                                      " has no rows and none of the other files' columns"));
}

TEST(Read, ANarrowerTableAboveIsNoTitle) {
  const std::string path = temp_file(
      "d,v\n2024-01-02,1\nd,a,b,c,v\n2024-01-03,1,1,1,2\n2024-01-04,1,1,1,3\n2024-01-05,1,1,1,3\n");
  EXPECT_TRUE(run(select({path}, "v")).starts_with("error: " + path + ":3: the row has 5 fields"));
}

TEST(Read, MidnightsCanBeTheDatesThatTheyAreWrittenAs) {
  const std::string path = temp_file("d\n2021-01-01 00:00:00+05:30\n");
  EXPECT_EQ(run([&](Context& context) {
              return read(context, {path}, {.local_midnight_is_date = false});
            }),
            "d\n2020-12-31T18:30:00Z\n");
  EXPECT_EQ(
      run([&](Context& context) { return read(context, {path}, {.midnight_is_date = true}); }),
      "d\n2021-01-01\n");
}

TEST(Read, NullWordsAreNullOnlyOutsideText) {
  const std::string path = temp_file("symbol,v,d\nNA,n/a,2024-02-29\n,1.5,-\n\"\",NaN,NULL\n");
  EXPECT_EQ(run(select({path}, "*")), "symbol,v,d\nNA,,2024-02-29\n,1.5,\n\"\",,\n");
}

TEST(Read, ALateValueWidensItsColumn) {
  const auto widened = [](const std::string& odd_row, const std::string& usual_row) {
    const std::string path = file_with_late(odd_row, usual_row);
    EXPECT_NE(run(TextJob([&](Context& context) {
                return std::string(type_name(read(context, {path}).schema()[1].type));
              })),
              "text");
    return run(
        [&](Context& context) {
          return read(context, {path}).group_by("v").aggregate("count(*) as n");
        },
        few_layouts);
  };
  EXPECT_EQ(widened("A,0.5\n", "A,2\n"), "v,n\n0.5,1\n2,199999\n");
  EXPECT_EQ(widened("A,0700\n", "A,700\n"), "v,n\n0700,1\n700,199999\n");
  EXPECT_EQ(widened("A,word\n", "A,\n"), "v,n\nword,1\n,199999\n");
  EXPECT_EQ(widened("A,2024-01-02 03:04\n", "A,2024-01-02\n"),
            "v,n\n2024-01-02 00:00:00,199999\n2024-01-02 03:04:00,1\n");
}

TEST(Read, ABadValueCountsOnlyIfItIsUsed) {
  const std::string path = file_with_late("B,about 5\n", "A,2\n");
  const auto total = [&](const std::string& condition) {
    return run(
        [&](Context& context) {
          return read(context, {path}).where(condition).aggregate("sum(v) as v");
        },
        few_layouts);
  };
  EXPECT_EQ(total("v > 0 and k = 'A'"), "v\n399998\n");
  EXPECT_TRUE(total("true").starts_with("error: " + path +
                                        ":100002: column \"v\": \"about 5\" is not a number"));
}

TEST(Read, TheFirstBadRowIsTheOneReported) {
  const std::string text = "d,v\n2024-01-02,1\n2024-01-03,x\n2023-02-29,1\n2024-01-02,1,2\n";
  const std::string path = temp_file(text);
  const Job job = [&](Context& context) {
    return read(context, {path}).aggregate("sum(year(d)), sum(v)");
  };
  EXPECT_EQ(run(job, every_layout(text.size())),
            "error: " + path +
                ":3: column \"v\": \"x\" is not a number\n  if it stands for no value, add "
                "null = \"x\"; if the column is meant to be text, add "
                "type = \"v=text\"; to set such rows aside, add rejects = \"FILE\"");
}

TEST(Read, TheLayoutIsFoundAsAPersonWouldFindIt) {
  for (const std::string text : {
           "s;v\nA;1\nB;2\n",
           "s\tv\nA\t1\nB\t2\n",
           "sep=|\ns|v\nA|1\nB|2\n",
           "Daily prices\n\ns,v\nA,1\nB,2\n",
           "Prices, daily,,,,\ns,v,w,x,y,z\nA,1,1,1,1,1\nB,2,1,1,1,1\n",
           "s,v\nname,shares\nA,1\nB,2\n",
           "s, v,\n \"A\" , 1,\n,,\nB, 2,\n",
           "s,v\nA,1,\nB,2,\n",
           "s,v\nA,1\n\xEF\xBB\xBFs,v\nB,2\n",
       }) {
    EXPECT_EQ(run(select({temp_file(text)}, "s, v * 2 as v"), {{}, {2, 1, 3}}), "s,v\nA,2\nB,4\n")
        << text;
  }
  EXPECT_EQ(run(select({temp_file("A,1\nB,2\n")}, "*")), "col0,col1\nA,1\nB,2\n");
  EXPECT_EQ(run(select({temp_file("land,2019,2020\nA,1,2\n")}, "*")), "land,2019,2020\nA,1,2\n");
  EXPECT_EQ(run(select({temp_file("s,v\nVOID,\nA,1\n")}, "*")), "s,v\nVOID,\nA,1\n");
}

}  // namespace
}  // namespace quern::test
