#pragma once

// Random numbers that are looked up by key, not drawn in sequence. They use only integers and
// correctly rounded arithmetic, so they are the same on every machine.

#include <cstdint>

namespace quern::stocks::detail {

class Random {
 public:
  explicit Random(std::uint64_t seed) : bits_(scramble(seed)) {}

  /// An independent value, which has keys of its own.
  Random operator[](std::uint64_t key) const { return Random(bits_ + key); }

  std::uint64_t below(std::uint64_t end) const { return bits_ % end; }

  double between(double low, double high) const {
    return low + (high - low) * 0x1p-32 * static_cast<std::uint32_t>(bits_);
  }

  /// Mean 0 and variance 1, from the sum of two uniform values: never beyond 2.45.
  double noise() const {
    constexpr double root_of_6 = 2.449489742783178;
    const auto difference =
        static_cast<std::int64_t>(bits_ >> 32) - static_cast<std::uint32_t>(bits_);
    return static_cast<double>(difference) * (root_of_6 * 0x1p-32);
  }

 private:
  // The SplitMix64 mixing function.
  static std::uint64_t scramble(std::uint64_t x) {
    x += 0x9E3779B97F4A7C15;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
  }

  std::uint64_t bits_;
};

/// Where a walk is before and after one of its steps.
struct Step {
  double from = 0;
  double to = 0;
};

/// A random walk whose steps have a variance near 1. Over thousands of steps it returns towards 0.
/// Any step costs the same, as it is found by halving: a midpoint is its ends' mean, plus noise.
inline Step walk(Random random, std::uint64_t step) {
  constexpr unsigned levels = 12;
  constexpr double root_of_half = 0.7071067811865476;
  const std::uint64_t span = std::uint64_t{1} << levels;
  const std::uint64_t start = step / span * span;
  double spread = 64 * root_of_half;
  double value = spread * random[start].noise();
  double rise = spread * random[start + span].noise() - value;
  for (unsigned level = levels; level-- > 0;) {
    spread *= root_of_half;
    const double bend = spread * random[(step >> level | 1) << level].noise();
    const auto in_second_half = static_cast<double>(static_cast<int>(step >> level & 1));
    value += in_second_half * (rise / 2 + bend);
    rise = rise / 2 + (1 - 2 * in_second_half) * bend;
  }
  return {value, value + rise};
}

/// Close to exp(x) for small x, and positive and rising from -64 up. The C library's `exp` is
/// slower, and its last bit depends on the machine.
inline double growth(double x) {
  double result = 1 + x / 64;
  for (int i = 0; i < 6; ++i) {
    result *= result;
  }
  return result;
}

}  // namespace quern::stocks::detail
