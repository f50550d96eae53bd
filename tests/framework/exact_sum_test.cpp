#include "aggregate/exact_sum.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <limits>

#include "kernels/sum.h"
#include "support/exact.h"
#include "support/random.h"
#include "support/targets.h"

namespace quern::test {
namespace {

using detail::ExactNumber;
using detail::ExactSum;
using Doubles = std::numeric_limits<double>;

// Values of one kind: narrow or wide in range, with few bits (so that ties are common) or many,
// and some that cancel earlier ones.
std::vector<double> awkward_values(Random& random, std::size_t count) {
  const std::int64_t centre = random.pick(std::array{-1100, -850, -50, 0, 740, 971});
  const std::int64_t spread = random.pick(std::array{0, 10, 55, 110, 2100});
  const int dropped_bits = random.pick(std::array{11, 40, 62});
  const bool is_signed = random.one_in(2);
  std::vector<double> values;
  while (values.size() < count) {
    const auto exponent = std::min<std::int64_t>(centre + random.between(-spread, spread), 971);
    const double size =
        std::ldexp(static_cast<double>(random.bits() >> dropped_bits), static_cast<int>(exponent));
    const bool negative = is_signed && random.one_in(2);
    values.push_back(!negative ? size : -size);
    if (negative && random.one_in(2)) {
      values.back() = -random.pick(values);
    }
  }
  return values;
}

double by_mpfr(std::span<const double> values) {
  MpfrSum sum;
  for (const double value : values) {
    sum.add(value);
  }
  return sum.rounded();
}

void expect_exact_parts(std::span<const double> values, const detail::PartialSums& parts) {
  MpfrSum difference;
  for (const double value : values) {
    difference.add(value);
  }
  for (const double part : parts) {
    difference.add(-part);
  }
  EXPECT_TRUE(difference.is_zero()) << values.size() << " values";
}

TEST(SumKernel, IsExactWheneverItAnswers) {
  on_every_target([] {
    Random random(1);
    for (std::size_t round = 0; round < 2400 && !HasFailure(); ++round) {
      const std::size_t shift = round % 8;
      const std::vector<double> all = awkward_values(random, shift + round / 8 % 75);
      const auto values = std::span(all).subspan(shift);
      if (detail::PartialSums parts; detail::sum_exactly(values, parts)) {
        expect_exact_parts(values, parts);
      }
    }
  });
}

TEST(SumKernel, IsExactForEachGroupWheneverItAnswers) {
  on_every_target([] {
    Random random(4);
    std::size_t answers = 0;
    for (std::size_t round = 0; round < 300 && !HasFailure(); ++round) {
      const std::size_t rows = random.one_in(8) ? 4090 + random.below(10) : random.below(600);
      const std::vector<double> values = awkward_values(random, rows);
      const std::size_t count =
          random.pick(std::array<std::size_t, 3>{1, 5, detail::most_summed_groups});
      std::vector<std::uint32_t> groups;
      std::vector<std::vector<double>> by_group(count);
      for (const double value : values) {
        by_group[groups.emplace_back(random.below(count))].push_back(value);
      }
      std::vector<detail::PartialSums> parts(count);
      std::vector<std::int64_t> counts(count);
      const bool answers_now = detail::sum_groups_exactly(values, groups, parts, counts);
      for (std::size_t group = 0; answers_now && group < count; ++group) {
        expect_exact_parts(by_group[group], parts[group]);
        EXPECT_EQ(counts[group], std::ssize(by_group[group]));
      }
      answers += answers_now ? 1 : 0;
    }
    EXPECT_GT(answers, 40U);
  });
}

TEST(SumKernel, AddsToEachSumExactlyForAsLongAsItGoesOn) {
  on_every_target([] {
    constexpr std::size_t sums = 16;
    Random random(5);
    std::size_t added = 0;
    for (std::size_t round = 0; round < 400 && !HasFailure(); ++round) {
      std::array<std::vector<double>, sums> terms;
      std::array<double, sums> highs{};
      std::array<double, sums> lows{};
      const auto spread = random.between(1, 70);
      for (int step = 0; step < 6; ++step) {
        std::array<double, sums> values{};
        for (double& value : values) {
          value = std::ldexp(static_cast<double>(random.between(-(1LL << 52), 1LL << 52)),
                             static_cast<int>(random.between(0, spread)));
        }
        const std::size_t done = detail::add_each_exactly(values, highs.data(), lows.data());
        for (std::size_t i = 0; i < done; ++i, ++added) {
          terms[i].push_back(values[i]);
        }
      }
      for (std::size_t i = 0; i < sums; ++i) {
        expect_exact_parts(terms[i], {highs[i], lows[i]});
      }
    }
    EXPECT_GT(added, 20'000U);
    EXPECT_LT(added, sums * 6 * 400);
  });
}

TEST(SumKernel, AnswersForPrices) {
  on_every_target([] {
    Random random(2);
    std::vector<double> prices;
    while (prices.size() < 5000) {
      prices.push_back(static_cast<double>(random.between(1, 10'000'000)) / 100);
      detail::PartialSums parts;
      ASSERT_TRUE(detail::sum_exactly(prices, parts)) << prices.size();
      if (prices.size() < 70 || prices.size() % 1024 == 0) {
        expect_exact_parts(prices, parts);
      }
    }
  });
}

TEST(ExactSum, IsCorrectlyRoundedHoweverItIsCutAndMerged) {
  on_every_target([] {
    Random random(3);
    for (int round = 0; round < 2000; ++round) {
      const std::vector<double> values = awkward_values(random, random.below(80));
      ExactSum by_value;
      for (const double value : values) {
        by_value.add(value);
      }
      ExactSum merged;
      for (std::span rest(values); !rest.empty();) {
        const auto last = rest.last(1 + random.below(rest.size()));
        ExactSum part;
        part.add(last);
        merged.merge(part.high(), part.low(), part.wide());
        rest = rest.first(rest.size() - last.size());
      }
      const double expected = by_mpfr(values);
      ASSERT_EQ(by_value.total(), expected) << "round " << round;
      ASSERT_EQ(merged.total(), expected) << "round " << round;
    }
  });
}

TEST(ExactSum, KeepsNoTraceOfRemovedValues) {
  Random random(4);
  for (int round = 0; round < 300; ++round) {
    std::vector<double> values = awkward_values(random, 30);
    values[random.below(values.size())] = Doubles::infinity();
    ExactSum sum;
    sum.add(values);
    for (std::size_t i = 0; i < values.size(); ++i) {
      sum.remove(values[i]);
      ASSERT_EQ(sum.total(), by_mpfr(std::span(values).subspan(i + 1))) << "round " << round;
    }
  }
}

TEST(ExactSum, HasAFiniteMeanWhereItsTotalOverflows) {
  ExactSum sum;
  sum.add(std::vector(4, Doubles::max()));
  EXPECT_EQ(sum.total(), Doubles::infinity());
  EXPECT_EQ(sum.mean(4), Doubles::max());
}

TEST(ExactSum, OfBothInfinitiesIsNoNumber) {
  ExactSum sum;
  sum.add(std::vector{1.0, Doubles::infinity(), -Doubles::infinity()});
  EXPECT_TRUE(std::isnan(sum.total()));
}

/// The same number in quern's arithmetic and in MPFR's.
struct Twins {
  explicit Twins(Random& random) {
    const std::vector<double> values = awkward_values(random, 3 * random.below(4));
    for (std::size_t i = 0; i < values.size(); i += 3) {
      number.add(values[i]);
      expected.add(values[i]);
      number.add_product(values[i + 1], values[i + 2]);
      std::array<MpfrSum, 2> factors;
      factors[0].add(values[i + 1]);
      factors[1].add(values[i + 2]);
      expected.add_product(factors[0], factors[1]);
    }
    const auto integer = static_cast<std::int64_t>(random.one_in(2) ? random.bits() : 0);
    number.add(integer);
    expected.add(integer);
  }

  ExactNumber number;
  MpfrSum expected;
};

TEST(ExactNumber, AddsAndMultipliesAsMpfrDoes) {
  Random random(5);
  for (int round = 0; round < 3000; ++round) {
    const Twins a(random);
    const Twins b(random);
    Twins sum(random);
    sum.number.add_product(a.number, b.number);
    sum.expected.add_product(a.expected, b.expected);
    sum.number.add_product(a.number, a.number);
    sum.number.add_product(a.number, a.number, true);

    detail::Bytes bytes;
    sum.number.save(bytes);
    detail::WireReader in(bytes);
    ExactNumber copy;
    copy.add(ExactNumber::load(in));
    const detail::Scaled rounded = copy.rounded();
    sum.expected.scale(-rounded.exponent);
    ASSERT_EQ(rounded.fraction, sum.expected.rounded()) << "round " << round;
    ASSERT_EQ(rounded.fraction == 0, sum.expected.is_zero()) << "round " << round;
  }
}

}  // namespace
}  // namespace quern::test
