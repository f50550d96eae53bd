#include "expr/decimal.h"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

__extension__ using Long = __int128;

/// Ten times it still fits.
constexpr Long largest_part = Long{1} << 123;

/// In lowest terms, with the bottom above 0.
struct Fraction {
  Long top = 0;
  Long bottom = 1;
  bool is_float = false;  ///< as the engine would type it
};

using MaybeFraction = std::optional<Fraction>;

Long magnitude(Long value) { return value < 0 ? -value : value; }

std::optional<Long> times(Long a, Long b) {
  return b != 0 && magnitude(a) > largest_part / magnitude(b) ? std::nullopt : std::optional(a * b);
}

MaybeFraction reduced(std::optional<Long> top, std::optional<Long> bottom, bool is_float) {
  if (!top || !bottom || *bottom == 0 || magnitude(*top) > largest_part) {
    return std::nullopt;
  }
  Long common = magnitude(*top);
  for (Long other = magnitude(*bottom); other != 0;) {
    common = std::exchange(other, common % other);
  }
  common = *bottom < 0 ? -common : common;
  return Fraction{*top / common, *bottom / common, is_float};
}

MaybeFraction written_number(std::string_view text) {
  const std::size_t e = std::min(text.find_first_of("eE"), text.size());
  const std::size_t point = std::min(text.find('.'), e);
  const std::string_view power = text.substr(std::min(e + 1, text.size()));
  const auto exponent = power.empty() ? 0 : parse_integer(power.substr(power[0] == '+' ? 1 : 0));
  if (!exponent || *exponent < -40 || *exponent > 40) {
    return std::nullopt;
  }
  std::optional<Long> top = 0;
  for (const char c : text.substr(0, e)) {
    if (top && c >= '0' && c <= '9') {
      top = times(*top, 10);
      top = top ? std::optional(*top + (text[0] == '-' ? '0' - c : c - '0')) : top;
    }
  }
  std::optional<Long> bottom = 1;
  const std::int64_t places = static_cast<std::int64_t>(e - std::min(point + 1, e)) - *exponent;
  std::optional<Long>& scaled = places > 0 ? bottom : top;
  for (std::int64_t i = 0; scaled && i < std::abs(places); ++i) {
    scaled = times(*scaled, 10);
  }
  return reduced(top, bottom, !parse_integer(text));
}

MaybeFraction combined(char symbol, const Fraction& a, const Fraction& b) {
  const bool is_float = a.is_float || b.is_float || symbol == '/';
  const auto left = times(a.top, b.bottom);
  const auto right = times(b.top, a.bottom);
  const auto bottom = times(a.bottom, b.bottom);
  if (symbol == '*' || symbol == '/') {
    return symbol == '*' ? reduced(times(a.top, b.top), bottom, is_float)
                         : reduced(left, right, is_float);
  }
  if (!left || !right || (symbol == '%' && *right == 0)) {
    return std::nullopt;
  }
  return reduced(symbol == '+'   ? *left + *right
                 : symbol == '-' ? *left - *right
                                 : *left % *right,
                 bottom, is_float);
}

MaybeFraction fraction_of(const Syntax& syntax) {
  if (syntax.kind == Syntax::Kind::Number) {
    return written_number(syntax.text);
  }
  if (syntax.is_call("unary -")) {
    const MaybeFraction value = fraction_of(syntax.arguments[0]);
    return value ? combined('-', {}, *value) : value;
  }
  if (syntax.kind != Syntax::Kind::Call || syntax.text.size() != 1 ||
      syntax.text.find_first_of("+-*/%") != 0) {
    return std::nullopt;
  }
  const MaybeFraction b = fraction_of(syntax.arguments[1]);
  const MaybeFraction a = b ? fraction_of(syntax.arguments[0]) : b;
  return a ? combined(syntax.text[0], *a, *b) : a;
}

// No float in reach, and no point halfway between two, has as many places as this writes.
std::string decimal_text(const Fraction& value) {
  constexpr std::size_t places = 200;
  std::string text = ".";
  for (Long whole = magnitude(value.top) / value.bottom; whole != 0 || text == "."; whole /= 10) {
    text.insert(0, 1, static_cast<char>('0' + whole % 10));
  }
  Long rest = magnitude(value.top) % value.bottom;
  for (std::size_t i = 0; i < places && rest != 0; ++i, rest = rest * 10 % value.bottom) {
    text += static_cast<char>('0' + rest * 10 / value.bottom);
  }
  return (value.top < 0 ? "-" : "") + text + (rest != 0 ? "1" : "0");
}

}  // namespace

std::optional<double> exact_constant(const Syntax& syntax) {
  const MaybeFraction value = fraction_of(syntax);
  return value && value->is_float && (value->top != 0 || !syntax.is_call("unary -"))
             ? parse_float(decimal_text(*value))
             : std::nullopt;
}

}  // namespace quern::detail
