#include "kernels/planes.h"

#include <gtest/gtest.h>

#include <cstring>
#include <random>

#include "support/targets.h"

namespace quern::detail {
namespace {

std::vector<std::int64_t> random_values(std::mt19937_64& random, std::size_t bits, bool is_signed) {
  std::vector<std::int64_t> values(random() % 200);
  for (std::int64_t& value : values) {
    value = is_signed ? static_cast<std::int64_t>(random()) >> (64 - bits)
                      : static_cast<std::int64_t>(random() >> (64 - bits));
  }
  return values;
}

// As HDF5's shuffle filter does it.
std::vector<std::uint8_t> shuffled(const std::vector<std::int64_t>& values, std::size_t width) {
  std::vector<std::uint8_t> planes;
  for (std::size_t byte = 0; byte < width; ++byte) {
    for (const std::int64_t value : values) {
      planes.push_back(static_cast<std::uint8_t>(value >> (8 * byte)));
    }
  }
  return planes;
}

void check_round_trip(const std::vector<std::int64_t>& values, std::size_t width, bool is_signed) {
  std::vector<std::uint8_t> bytes(width * values.size());
  pack_integers(values, width, values.size(), bytes.data());
  EXPECT_EQ(bytes, shuffled(values, width));
  const Planes planes{bytes.data(), values.size(), width, is_signed};
  std::vector<std::int64_t> integers(values.size());
  std::vector<double> decimals(values.size());
  unpack_integers(planes, 7, integers);
  unpack_decimals(planes, 100, decimals);
  for (std::size_t i = 0; i < values.size(); ++i) {
    EXPECT_EQ(integers[i], values[i] * 7);
    EXPECT_EQ(decimals[i], std::stod(std::to_string(values[i]) + "e-2"));
  }
}

TEST(Planes, HoldIntegersOfEveryWidth) {
  test::on_every_target([] {
    std::mt19937_64 random(1);
    for (int turn = 0; turn < 80; ++turn) {
      const std::size_t width = std::size_t{1} << turn % 4;
      const bool is_signed = turn % 8 < 4;
      check_round_trip(random_values(random, std::min<std::size_t>(8 * width, 51), is_signed),
                       width, is_signed);
    }
  });
}

TEST(Planes, ScaleOnlyWhatComesBackWhole) {
  test::on_every_target([] {
    std::vector<double> values(37, 19.99);
    std::vector<std::int64_t> scaled(values.size());
    ASSERT_TRUE(scale_decimals(values, 100, scaled.data()));
    EXPECT_EQ(scaled, std::vector<std::int64_t>(values.size(), 1999));
    for (const double misfit : {0.1 + 0.2, 0.001, -0.0, 1e15, HUGE_VAL}) {
      for (double& value : values) {
        value = misfit;
        EXPECT_FALSE(scale_decimals(values, 100, scaled.data())) << misfit;
        value = 19.99;
      }
    }
  });
}

}  // namespace
}  // namespace quern::detail
