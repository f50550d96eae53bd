#include "kernels/rounding.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>

#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

using Int = std::int64_t;

constexpr auto powers_of_ten = [] {
  std::array<std::uint64_t, 20> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) {
    powers[i] = 10 * powers[i - 1];
  }
  return powers;
}();

/// `digits` times 10 to the `exponent`.
struct Decimal {
  Int digits = 0;
  Int exponent = 0;
};

Decimal as_printed(double finite) {
  std::array<char, 32> buffer{};
  const char* end =
      std::to_chars(buffer.begin(), buffer.end(), std::abs(finite), std::chars_format::scientific)
          .ptr;
  const std::string_view text(buffer.data(), end);
  const std::size_t e = text.find('e');
  Decimal decimal{0, *parse_integer(text.substr(e + 1)) + 1};
  for (const char c : text.substr(0, e)) {
    if (c != '.') {
      decimal = {10 * decimal.digits + (c - '0'), decimal.exponent - 1};
    }
  }
  return {finite < 0 ? -decimal.digits : decimal.digits, decimal.exponent};
}

std::optional<double> to_double(Decimal decimal) {
  std::array<char, 48> buffer{};
  char* end = std::to_chars(buffer.data(), &buffer[24], decimal.digits).ptr;
  *end++ = 'e';
  end = std::to_chars(end, buffer.end(), decimal.exponent).ptr;
  return parse_float(std::string_view(buffer.data(), end));
}

std::optional<Int> to_integer(Decimal decimal) {
  const auto exponent = static_cast<std::size_t>(decimal.digits == 0 ? 0 : decimal.exponent);
  Int product = 0;
  return exponent >= powers_of_ten.size() ||
                 __builtin_mul_overflow(decimal.digits, powers_of_ten[exponent], &product)
             ? std::nullopt
             : std::optional(product);
}

// The result's exponent is at least -places.
Decimal rounded(Decimal decimal, Int places) {
  constexpr Int beyond_any_double = 400;
  const Int exponent = -std::clamp(places, -beyond_any_double, beyond_any_double);
  if (exponent <= decimal.exponent) {
    return decimal;
  }
  const auto dropped = static_cast<std::size_t>(exponent - decimal.exponent);
  if (dropped >= powers_of_ten.size()) {
    return {0, exponent};
  }
  const auto bits = static_cast<std::uint64_t>(decimal.digits);
  const std::uint64_t unit = powers_of_ten[dropped];
  const auto kept = static_cast<Int>(((decimal.digits < 0 ? -bits : bits) + unit / 2) / unit);
  return {decimal.digits < 0 ? -kept : kept, exponent};
}

}  // namespace

std::optional<double> round_to_places(double value, Int places) {
  if (places >= 0 && places < std::ssize(powers_of_ten)) {
    // `scaled` is within 2^-52 of what the text gives, relatively. Only near a half can that
    // matter.
    const auto scale = static_cast<double>(powers_of_ten[static_cast<std::size_t>(places)]);
    const double scaled = value * scale;
    const double whole = std::rint(scaled);
    if (0.5 - std::abs(scaled - whole) > std::abs(scaled) * 0x1p-50) {
      return whole / scale + 0.0;
    }
  }
  return std::isinf(value) ? value : to_double(rounded(as_printed(value), places));
}

std::optional<Int> round_to_places(Int value, Int places) {
  return to_integer(rounded({value, 0}, places));
}

std::optional<Int> scale_to_integer(double value, int power) {
  if (std::isinf(value)) {
    return std::nullopt;
  }
  const Decimal decimal = as_printed(value);
  return to_integer(rounded({decimal.digits, decimal.exponent + power}, 0));
}

}  // namespace quern::detail
