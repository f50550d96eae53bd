#include <fcntl.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <libdeflate.h>
#include <zstd.h>

#include <algorithm>
#include <filesystem>

#include "columns/descriptor.h"
#include "quern/read.h"
#include "quern/write.h"
#include "support/files.h"
#include "support/layouts.h"

namespace quern::test {
namespace {

namespace fs = std::filesystem;
using testing::IsSubstring;

// CSV as quern spells it, of 9 to 60 bytes a row.
std::string some_rows(std::size_t count) {
  std::string text = "id,note\n";
  for (std::size_t row = 0; row < count; ++row) {
    text += fmt::format("{},\"a,{}\"\n", row + 1, std::string(row % 48, 'x'));
  }
  return text;
}

TextJob rewrite(const std::string& input, const std::string& output,
                const std::string& format = "") {
  return [=](Context& context) {
    write(read(context, {input}), output, {format});
    return context.rank() == 0 ? read_file(output) : "";
  };
}

// The same into a stream that leads to the file `output`.
TextJob print(const std::string& input, const std::string& output) {
  return [=](Context& context) {
    const detail::Descriptor file(context.rank() == 0 ? creat(output.c_str(), 0600) : -1);
    write(read(context, {input}), fmt::format("/dev/fd/{}", file.get()));
    return context.rank() == 0 ? read_file(output) : "";
  };
}

std::string gunzip(std::string_view members, std::size_t room) {
  libdeflate_decompressor* state = libdeflate_alloc_decompressor();
  std::string text(room, '\0');
  std::size_t size = 0;
  libdeflate_result result = LIBDEFLATE_SUCCESS;
  do {
    std::size_t used = 0;
    std::size_t made = 0;
    result = libdeflate_gzip_decompress_ex(state, members.data(), members.size(),
                                           text.data() + size, room - size, &used, &made);
    members.remove_prefix(used);
    size += made;
  } while (result == LIBDEFLATE_SUCCESS && !members.empty());
  libdeflate_free_decompressor(state);
  return result == LIBDEFLATE_SUCCESS ? text.substr(0, size) : "not gzip";
}

std::string unzstd(std::string_view frames, std::size_t room) {
  std::string text(room, '\0');
  const std::size_t size = ZSTD_decompress(text.data(), room, frames.data(), frames.size());
  return frames.empty() || ZSTD_isError(size) != 0 ? "not zstd" : text.substr(0, size);
}

std::ptrdiff_t files_beside(const std::string& path) {
  return std::distance(fs::directory_iterator(fs::path(path).parent_path()), {});
}

TEST(Write, RanksFillSeveralStripesOfOneFile) {
  const std::string text = some_rows(300'000);
  const std::string input = temp_file(text);
  const std::string output = temp_file("earlier", "out.csv");
  EXPECT_TRUE(run(rewrite(input, output), every_layout(text.size())) == text);
  EXPECT_EQ(files_beside(output), 1);
}

TEST(Write, EveryFormatAndCompressionIsTheSameOnEveryLayout) {
  const std::string output = temp_folder() + "/out";
  for (const std::size_t rows : {0U, 2500U}) {
    const std::string text = some_rows(rows);
    const std::string input = temp_file(text);
    const Layouts layouts = every_layout(text.size() / 10);
    for (const char* format : {"csv", "jsonl", "pretty"}) {
      const std::string plain = run(rewrite(input, output, format), layouts);
      const std::size_t header = format[0] == 'c' ? 1 : format[0] == 'p' ? 2 : 0;
      EXPECT_EQ(std::ranges::count(plain, '\n'), rows + header) << format;
      for (const Layout& layout : {Layout{}, Layout{3, 2, 5000}}) {
        const std::size_t room = plain.size() + 1;
        EXPECT_TRUE(gunzip(run(rewrite(input, output + ".gz", format), layout), room) == plain);
        EXPECT_TRUE(unzstd(run(rewrite(input, output + ".zst", format), layout), room) == plain);
      }
    }
  }
}

// Rank 0 makes a valid file of one that it takes for empty.
TEST(Write, RowsOfAnyOneRankMakeAWholeCompressedFileWithoutAHeader) {
  const std::string input = temp_file(some_rows(400));
  const std::string output = temp_folder() + "/out.jsonl.zst";
  for (std::size_t id = 48; id < 400; id += 48) {
    const TextJob job = [&](Context& context) {
      write(read(context, {input}).where(fmt::format("id = {}", id + 1)), output);
      return context.rank() == 0 ? unzstd(read_file(output), 100) : "";
    };
    EXPECT_EQ(run(job, {{2, 1, 1500}, {3, 1, 1500}}),
              fmt::format("{{\"id\":{},\"note\":\"a,\"}}\n", id + 1));
  }
}

TEST(Write, ALateBadRowLeavesTheEarlierOutputAndNothingElse) {
  const std::string text = some_rows(3000) + "1,2,3\n";
  const std::string input = temp_file(text);
  const std::string output = temp_file("earlier", "out.csv");
  EXPECT_PRED_FORMAT2(IsSubstring, "input.csv:3002",
                      run(rewrite(input, output), every_layout(text.size())));
  EXPECT_EQ(read_file(output), "earlier");
  EXPECT_EQ(files_beside(output), 1);
}

TEST(Write, ASmallStreamIsAllOrNothing) {
  const std::string input = temp_file(some_rows(3000) + "1,2,3\n");
  const std::string output = temp_folder() + "/out";
  EXPECT_PRED_FORMAT2(IsSubstring, "input.csv:3002", run(print(input, output), {3, 2, 500}));
  EXPECT_EQ(read_file(output), "");
}

TEST(Write, NeverReplacesAnInput) {
  const std::string input = temp_file("a\n1\n");
  const std::string alias = fs::path(input).parent_path() / "." / "input.csv";
  EXPECT_PRED_FORMAT2(IsSubstring, "the output is also an input",
                      run(rewrite(input, alias), every_layout(4)));
}

// `odd` goes where the reader's sample does not reach.
std::string with_late_value(const std::string& usual, const std::string& odd) {
  std::string text = "when,n\n";
  for (int row = 0; row < 600'000; ++row) {
    text += row == 401'234 ? odd : usual;
  }
  return text;
}

TEST(Write, AJobThatStartsOverWritesEachRowOnce) {
  const std::string text = with_late_value("2024-05-06,1\n", "2024-05-06,1.5\n");
  const std::string input = temp_file(text);
  const std::string output = temp_folder() + "/out";
  const Layouts layouts = {{1, 2, 20'000}, {3, 1, 20'000}};
  EXPECT_TRUE(run(rewrite(input, output), layouts) == text);
  EXPECT_TRUE(run(print(input, output), layouts) == text);
  EXPECT_EQ(files_beside(output), 1);
}

TEST(Write, AWideningThatChangesPrintedRowsIsAnError) {
  const std::string input = temp_file(with_late_value("2024-05-06,1\n", "2024-05-06 09:30,1\n"));
  const std::string output = temp_folder() + "/out";
  const Layouts layouts = {{1, 2, 20'000}, {3, 1, 20'000}};
  EXPECT_TRUE(run(rewrite(input, output), layouts) ==
              with_late_value("2024-05-06 00:00:00,1\n", "2024-05-06 09:30:00,1\n"));
  const auto shown = [&](const Layout& layout) {
    return run(print(input, output), layout).substr(0, 300);
  };
  for (const Layout& layout : layouts) {
    EXPECT_PRED_FORMAT2(IsSubstring, "widened after rows were printed", shown(layout));
  }
}

}  // namespace
}  // namespace quern::test
