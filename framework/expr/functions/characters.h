#pragma once

// Counts and finds characters in UTF-8. A stray continuation byte goes with the character before.

#include <algorithm>
#include <cstring>
#include <string_view>

#include "columns/utf8.h"

namespace quern::detail {

inline std::size_t count_characters(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, is_continuation));
}

/// The first `count` characters, or all if there are fewer.
inline std::string_view first_characters(std::string_view text, std::size_t count) {
  std::size_t end = 0;
  for (; count != 0 && end < text.size(); --count) {
    do {
      ++end;
    } while (end < text.size() && is_continuation(text[end]));
  }
  return text.substr(0, end);
}

inline std::string_view skip_characters(std::string_view text, std::size_t count) {
  return text.substr(first_characters(text, count).size());
}

/// As `text.find(part)`, but never in quadratic time.
inline std::size_t find_text(std::string_view text, std::string_view part) {
  const void* found = memmem(text.data(), text.size(), part.data(), part.size());
  return found == nullptr ? std::string_view::npos
                          : static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

}  // namespace quern::detail
