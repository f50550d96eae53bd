#include "kernels/sweeps.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "support/targets.h"

namespace quern::test {
namespace {

constexpr std::size_t sweep_rows = 150;

TEST(Sweeps, EndAtTheFirstNumberOutOfStep) {
  on_every_target([] {
    for (const std::uint32_t step : {0U, 1U}) {
      for (std::size_t odd = 1; odd <= sweep_rows; ++odd) {
        std::vector<std::uint32_t> groups(sweep_rows);
        for (std::uint32_t i = 0; i < sweep_rows; ++i) {
          groups[i] = 7 + step * i + (i == odd ? 1 : 0);
        }
        EXPECT_EQ(detail::count_evenly_rising(groups, step), odd);
      }
    }
  });
}

TEST(Sweeps, MarkNothingFromARepeatOrAnotherPlaceOn) {
  on_every_target([] {
    constexpr std::uint64_t bit = 1 << 6;  // of place 70
    for (std::size_t trial = 0; trial < 2 * sweep_rows; ++trial) {
      const std::size_t odd = trial / 2;
      const std::vector<std::int64_t> starts(sweep_rows, -30);
      std::vector<std::int64_t> days(sweep_rows, 40);
      std::vector<std::uint64_t> marks(sweep_rows, 1);
      if (trial % 2 == 0) {
        marks[odd] |= bit;
      } else {
        days[odd] += 64;
      }
      std::vector<std::uint64_t> expected = marks;
      const std::size_t marked = detail::mark_each(days, starts.data(), 70, marks.data());
      ASSERT_LE(marked, odd);
      ASSERT_GT(marked + 32, odd);
      std::fill_n(expected.begin(), marked, 1 | bit);
      EXPECT_EQ(marks, expected);
    }
  });
}

}  // namespace
}  // namespace quern::test
