#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace quern::detail {

/// Case is ASCII case throughout, so that the locale changes nothing.
inline char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }
std::string lower(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
bool ends_with_ignoring_case(std::string_view text, std::string_view end);

/// `text` less the spaces around it.
std::string_view trim_spaces(std::string_view text);

}  // namespace quern::detail
