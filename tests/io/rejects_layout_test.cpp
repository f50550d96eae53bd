#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <random>

#include "quern/read.h"
#include "support/files.h"
#include "support/layouts.h"
#include "support/text_sink.h"

namespace quern::test {
namespace {

TEST(Rejects, BadRowsAreSetAsideInOrderAndTheOthersCountOnce) {
  std::mt19937 random(5);
  const std::string folder = temp_folder();
  std::string expected_rejects = "file,line,cause,text\n";
  std::int64_t total = 0;
  std::size_t gaps = 0;
  for (const std::string& path : {folder + "/in/a.csv", folder + "/in/b.csv"}) {
    std::string text = "code,v\n";
    for (int line = 2; line < 3000; ++line) {
      const auto reject = [&](const std::string& row, const std::string& cause) {
        text += row + "\n";
        expected_rejects += fmt::format("{},{},\"{}\",\"{}\"\n", path, line, cause, row);
      };
      switch (random() % 40) {
        case 0: reject("1,2,3", R"(the row has 3 fields, not 2: ""1,2,3"")"); break;
        case 1: reject("1,x", R"(column ""v"": ""x"" is not a number)"); break;
        case 2: reject("y,1", R"(column ""code"": ""y"" is not a number)"); break;
        case 3: text += "1,\n", ++gaps; break;
        default: text += fmt::format("2,{}\n", line), total += 2 * line;
      }
    }
    write_file(path, text);
  }
  for (const std::string encoding : {"UTF-8", "ASCII"}) {
    const ReadOptions options{.encoding = encoding,
                              .types = {{"code", Type::Text}, {"v", Type::Int64}},
                              .rejects = folder + "/bad.csv"};
    const TextJob job = [&](Context& context) {
      TextSink sink;
      const Summary summary = write(read(context, {folder + "/in"}, options)
                                        .require("v is not null", "gap")
                                        .aggregate("sum(cast(code as int64) * v) as v"),
                                    sink);
      return fmt::format("{}{}\n{}", sink.text(), summary.left_out.at("gap"),
                         read_file(options.rejects));
    };
    EXPECT_EQ(run(job, every_layout(40'000)),
              fmt::format("v\n{}\n{}\n{}", total, gaps, expected_rejects));
  }
}

TEST(Rejects, TooManyEndTheJobAndLeaveNoFile) {
  const std::string path = temp_file("a,b\n1,2\n3\n4,5\n6\n7\n8,9\n");
  const ReadOptions options{.rejects = temp_folder() + "/bad.csv", .max_rejects = 1};
  const std::string error =
      run([&](Context& context) { return read(context, {path}, options); }, every_layout(24));
  EXPECT_TRUE(error.starts_with("error: " + path + ":5: ") &&
              error.ends_with("`max_rejects` allows 1"))
      << error;
  EXPECT_FALSE(std::filesystem::exists(options.rejects));
  EXPECT_NE(run([&](Context& context) {
              return read(context, {path}, {.rejects = path});
            }).find("is an input"),
            std::string::npos);
}

TEST(Relaxed, UnreadableValuesAreReplacedAndCounted) {
  const std::string path = temp_file("v,ok\n1,true\nx,maybe\ny,\n");
  const TextJob job = [&](Context& context) {
    TextSink sink;
    const Summary summary = write(
        read(context, {path}, {.types = {{"v", Type::Int64}, {"ok", Type::Bool}}, .relaxed = true}),
        sink);
    return fmt::format("{}{} {}", sink.text(), summary.replaced.at("v"), summary.replaced.at("ok"));
  };
  EXPECT_EQ(run(job, every_layout(24)), "v,ok\n1,true\n,false\n,\n2 1");
}

}  // namespace
}  // namespace quern::test
