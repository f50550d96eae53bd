#pragma once

#include <array>
#include <string_view>

/// Calls `use` for each stretch of `text` between spaces and punctuation.
template <class Use>
void for_each_word(std::string_view text, Use use) {
  static constexpr std::array<bool, 256> is_gap = [] {
    std::array<bool, 256> gaps{};
    for (const char gap : std::string_view(" \t\r\n.,;:!?\"()")) {
      gaps[static_cast<unsigned char>(gap)] = true;
    }
    return gaps;
  }();
  for (std::size_t begin = 0, end = 0; end <= text.size(); ++end) {
    if (end == text.size() || is_gap[static_cast<unsigned char>(text[end])]) {
      if (end > begin) {
        use(text.substr(begin, end - begin));
      }
      begin = end + 1;
    }
  }
}
