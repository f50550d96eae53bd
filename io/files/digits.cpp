#include "files/digits.h"

#include <fmt/format.h>

#include <algorithm>

namespace quern::detail {

std::string significant_digits(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_of("0123456789"), text.size()));
  std::string digits;
  std::ranges::copy_if(text.substr(0, text.find_first_of("eE")), std::back_inserter(digits),
                       [](char c) { return c >= '0' && c <= '9'; });
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

bool has_digits_of(double value, std::string_view text) {
  const std::string digits = significant_digits(text);
  return digits.size() <= float_digits || digits == significant_digits(fmt::to_string(value)) ||
         digits == significant_digits(fmt::format("{:.{}e}", value, digits.size() - 1));
}

}  // namespace quern::detail
