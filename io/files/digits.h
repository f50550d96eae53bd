#pragma once

// Whether a float has kept the digits of the decimal that it was read from.

#include <string>
#include <string_view>

namespace quern::detail {

/// A float keeps any decimal of so many digits.
constexpr std::size_t float_digits = 15;

/// Of a number in any spelling, less the zeros at both ends and any exponent.
std::string significant_digits(std::string_view text);

/// Whether `value` has the digits of `text`, in its shortest spelling or when printed to as many.
bool has_digits_of(double value, std::string_view text);

}  // namespace quern::detail
