#include <fmt/format.h>
#include <gtest/gtest.h>

#include <sstream>

#include "files/compress.h"
#include "quern/read.h"
#include "support/files.h"
#include "support/layouts.h"

namespace quern::test {
namespace {

// In members of a few kilobytes.
std::string compressed(const std::string& text, detail::Compressor compress) {
  std::string bytes;
  for (std::size_t begin = 0; begin < text.size(); begin += 7001) {
    std::string member = text.substr(begin, 7001);
    compress(member);
    bytes += member;
  }
  return bytes;
}

std::string gzip_file(const std::string& text) {
  return temp_file(compressed(text, detail::compress_gzip), "input.csv.gz");
}

std::string numbered_rows(int first, int count) {
  std::string text = "n,note\r\n";
  for (int n = first; n < first + count; ++n) {
    text += fmt::format("{},{}\r\n", n, n % 100 == 1 ? "\"a\n7,b\"" : "x");
  }
  return text;
}

TEST(Streams, FilesKeepTheirOrderWhoeverReadsThem) {
  std::vector<std::string> inputs;
  std::string expected = "n\n";
  int rows = 0;
  for (const int count : {3000, 0, 5, 20'000, 1, 900, 40}) {
    const std::string text = numbered_rows(rows, count);
    const std::string zstd = temp_file(compressed(text, detail::compress_zstd), "input.ZST");
    inputs.push_back(count == 5 ? temp_file(text) : (count == 900 ? zstd : gzip_file(text)));
    for (const int end = rows + count; rows < end; ++rows) {
      expected += fmt::format("{}\n", rows);
    }
  }
  const Layouts layouts = every_layout(200'000);
  EXPECT_TRUE(run([&](Context& context) { return read(context, inputs).select("n"); }, layouts) ==
              expected);
  EXPECT_TRUE(run([&](Context& context) { return read(context, inputs).over("").select("n"); },
                  layouts) == expected);
  EXPECT_EQ(
      run([&](Context& context) { return read(context, inputs).select("n").limit(2); }, layouts),
      "n\n0\n1\n");
}

TEST(Streams, TheFirstBadRowWinsThoughLaterFilesAreReadAhead) {
  const std::string late = gzip_file(numbered_rows(0, 50'000) + "1,2,3\n");
  const std::string early = gzip_file("n,note\n1,x\n2,y\n3\n");
  const std::string error = run(
      [&](Context& context) {
        return read(context, {late, early}).aggregate("sum(n)");
      },
      every_layout(500'000));
  EXPECT_TRUE(error.starts_with("error: " + late + ":50502: the row has 3 fields")) << error;
}

TEST(Streams, CutOffOrDamagedDataIsAnError) {
  for (const auto& [compress, name] :
       {std::pair<detail::Compressor, std::string>(detail::compress_gzip, "a.gz"),
        {detail::compress_zstd, "a.zst"}}) {
    const std::string whole = compressed(numbered_rows(0, 60'000), compress);
    for (const std::string& bytes : {whole.substr(0, whole.size() - 3), whole.substr(0, 30),
                                     whole + "more", std::string("n\n1\n")}) {
      const std::string path = temp_file(bytes, name);
      const std::string error =
          run([&](Context& context) { return read(context, {path}).aggregate("count(*)"); },
              {{}, {2, 2, 5003}});
      EXPECT_TRUE(error.starts_with("error: " + path + ":") &&
                  error.find(" data") != std::string::npos)
          << error;
    }
  }
}

TEST(Streams, AFileStartsOverForAWiderTypeButALongPipeCannot) {
  const auto with_late_half = [](std::size_t rows) {
    std::string text = "v\n";
    for (std::size_t row = 0; row < rows; ++row) {
      text += "1000000\n";
    }
    return text + "0.5\n1\n";
  };
  const std::string path = gzip_file(with_late_half(100'000));
  EXPECT_EQ(run([&](Context& context) { return read(context, {path}).aggregate("sum(v) as v"); },
                {{}, {3, 2, 5003}}),
            "v\n100000000001.5\n");
  std::istringstream stream;
  const auto sum_of = [&](const std::string& text) {
    return run(
        [&](Context& context) {
          stream = std::istringstream(text);
          return read(context, stream).aggregate("sum(v) as v");
        },
        {{}, {3, 2, 50'003}});
  };
  EXPECT_EQ(sum_of(with_late_half(100'000)), "v\n100000000001.5\n");
  const std::string error = sum_of(with_late_half(1'200'000));
  EXPECT_TRUE(error.starts_with("error: stream:1200002: ") &&
              error.ends_with("type = \"v=float64\""))
      << error;
}

TEST(Streams, OtherEncodingsBecomeUtf8) {
  const auto read_as = [](const std::string& bytes, const std::string& encoding) {
    const std::string path = temp_file(bytes);
    return run([&](Context& context) { return read(context, {path}, {.encoding = encoding}); },
               every_layout(bytes.size()));
  };
  EXPECT_EQ(read_as("B\xF6rse,n\n\x80,1\n", "CP1252"), "Börse,n\n€,1\n");
  EXPECT_EQ(read_as(std::string("\xFF\xFE"
                                "a\0\t\0b\0\n\0\x0A\x4E\t\0"
                                "1\0",
                                16),
                    "UTF-16"),
            "a,b\n上,1\n");
  EXPECT_NE(read_as("a\n\xC9\xCF\n\xC9", "GBK").find(":3: the text is not GBK"), std::string::npos);
  EXPECT_NE(read_as("a,n\nB\xF6rse,1\n", "UTF-8").find("encoding = "), std::string::npos);
  EXPECT_TRUE(read_as("a\n", "Klingon").starts_with("usage error: there is no encoding"));
}

}  // namespace
}  // namespace quern::test
