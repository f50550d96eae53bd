#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace quern::test {

/// SplitMix64. Unlike the standard distributions, it gives the same cases with every library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9E37'79B9'7F4A'7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58'476D'1CE4'E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D0'49BB'1331'11EB;
    return mixed ^ mixed >> 31;
  }

  std::size_t below(std::size_t limit) { return bits() % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }

  /// Both ends included.
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(below(static_cast<std::size_t>(most - least) + 1));
  }

  template <class Choices>
  auto pick(const Choices& choices) {
    return choices[below(choices.size())];
  }

  std::string text(std::size_t length, std::string_view alphabet) {
    std::string text(length, '\0');
    for (char& c : text) {
      c = pick(alphabet);
    }
    return text;
  }

 private:
  std::uint64_t state_;
};

}  // namespace quern::test
