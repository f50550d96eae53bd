#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "formats/parquet/kernels.h"
#include "formats/parquet/read/codecs.h"
#include "formats/parquet/read/integers.h"
#include "formats/parquet/write/runs.h"
#include "support/targets.h"

namespace quern::detail::parquet {
namespace {

std::uint32_t bit_by_bit(std::string_view bytes, std::size_t index, unsigned width) {
  std::uint32_t number = 0;
  for (unsigned bit = 0; bit < width; ++bit) {
    const std::size_t at = index * width + bit;
    number |= (static_cast<unsigned char>(bytes[at / 8]) >> at % 8 & 1U) << bit;
  }
  return number;
}

TEST(ParquetBits, EveryWidthUnpacksOnEveryTarget) {
  constexpr std::size_t groups = 5;
  std::mt19937 random(1);
  std::string bytes(groups * 32 + page_padding, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  test::on_every_target([&] {
    for (unsigned width = 0; width <= 32; ++width) {
      RowList numbers(8 * groups);
      unpack_bits(bytes.data(), width, groups, numbers.data());
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        ASSERT_EQ(numbers[i], bit_by_bit(bytes, i, width)) << width << " " << i;
      }
    }
  });
}

TEST(ParquetRuns, ComeBackInStepsOfAnySize) {
  std::mt19937 random(2);
  for (unsigned width = 1; width <= 32; ++width) {
    RowList numbers;
    while (numbers.size() < 2000) {
      numbers.resize(numbers.size() + (random() % 9 == 0 ? random() % 100 : 1),
                     static_cast<std::uint32_t>(random() >> (32 - width)));
    }
    std::string runs;
    append_runs(numbers, width, runs);
    const std::string padded = runs + std::string(page_padding, '\0');
    RunReader reader({padded.data(), runs.size()}, width);
    RowList read(numbers.size());
    for (std::size_t at = 0, step = 0; at < read.size(); at += step) {
      step = std::min<std::size_t>(random() % 40, read.size() - at);
      reader.read({&read[at], step});
    }
    EXPECT_EQ(read, numbers) << width;
  }
}

TEST(ParquetCodecs, Lz4IsReadInHadoopsFramesAndBare) {
  using namespace std::string_view_literals;
  for (const std::string_view stored :
       {"Pxyzuv"sv, "\0\0\0\5\0\0\0\6\x50xyzuv"sv, "\0\0\0\5\0\0\0\3\x20xy\0\0\0\4\x30zuv"sv}) {
    Buffer out;
    decompress(Codec::Lz4, stored, 5, out);
    EXPECT_EQ(std::string_view(out.data(), out.size()), "xyzuv");
  }
}

TEST(ParquetCodecs, AClaimedSizeIsNotAllocated) {
  for (const Codec codec :
       {Codec::Snappy, Codec::Gzip, Codec::Brotli, Codec::Zstd, Codec::Lz4Raw}) {
    Buffer out;
    EXPECT_THROW(decompress(codec, "nonsense", 2'000'000'000, out), Error);
    EXPECT_LT(out.size(), 1U << 20);
  }
}

}  // namespace
}  // namespace quern::detail::parquet
