#include "formats/pretty/display.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cmath>
#include <cwchar>
#include <vector>

#include "columns/utf8.h"

namespace quern::detail {
namespace {

constexpr int fewest_rounded_decimals = 2;
constexpr std::array<double, 7> powers_of_ten = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
constexpr int most_rounded_decimals = powers_of_ten.size() - 1;
constexpr double smallest_with_exponent = 1e15;

double scaled(double value, int decimals) {
  return value * powers_of_ten.at(static_cast<std::size_t>(decimals));
}

// The noise of arithmetic, as in 0.1 + 0.2, calls for no decimals.
bool fits(double value, int decimals) {
  const double units = scaled(value, decimals);
  return std::fabs(units - std::round(units)) <= std::fabs(units) * 1e-15;
}

int decimals_for(double value, int fewest, int most) {
  while (fewest < most && !fits(value, fewest)) {
    ++fewest;
  }
  return fewest;
}

bool has_fixed_form(double value) { return std::fabs(value) < smallest_with_exponent; }

wchar_t code_point(std::string_view character) {
  unsigned code = static_cast<unsigned char>(character[0]) & (0x7FU >> character.size());
  for (const char byte : character.substr(1)) {
    code = code << 6 | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  return static_cast<wchar_t>(code);
}

// The C library knows the widths, but only under a UTF-8 locale.
std::size_t character_width(std::string_view character) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  const int width = wcwidth(code_point(character));
  uselocale(before);
  return width < 0 ? 1 : static_cast<std::size_t>(width);
}

}  // namespace

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const std::size_t length = std::max<std::size_t>(utf8_length(text), 1);
    width += length == 1 ? 1 : character_width(text.substr(0, length));
    text.remove_prefix(length);
  }
  return width;
}

Rounding::Rounding(std::span<const double> sample) {
  std::vector<double> sizes;
  for (const double value : sample) {
    if (value != 0 && has_fixed_form(value)) {
      sizes.push_back(std::fabs(value));
    }
  }
  if (sizes.empty()) {
    return;
  }
  std::ranges::sort(sizes);
  const double median = sizes[sizes.size() / 2];
  most_decimals_ = fewest_rounded_decimals;
  while (most_decimals_ < most_rounded_decimals && scaled(median, most_decimals_) < 1e4) {
    ++most_decimals_;
  }
  for (const double size : sizes) {
    decimals_ = decimals_for(size, decimals_, most_decimals_);
  }
}

std::string Rounding::format(double value) const {
  const int decimals = decimals_for(value, decimals_, most_decimals_);
  const bool loses_its_digits = std::fabs(scaled(value, decimals)) < 10 && !fits(value, decimals);
  return has_fixed_form(value) && !loses_its_digits ? fmt::format("{:.{}f}", value, decimals)
                                                    : fmt::format("{:.3g}", value);
}

}  // namespace quern::detail
