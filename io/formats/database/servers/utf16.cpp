#include "formats/database/servers/utf16.h"

#include <array>

#include "columns/utf8.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

constexpr char32_t first_high_half = 0xD800;
constexpr char32_t first_low_half = 0xDC00;
constexpr char32_t first_paired = 0x10000;
constexpr char32_t ten_bits = 0x3FF;

void append_utf8(char32_t code, std::string& out) {
  constexpr std::array<char32_t, 4> leads = {0, 0xC0, 0xE0, 0xF0};
  unsigned rest =
      (code >= 0x80 ? 1U : 0U) + (code >= 0x800 ? 1U : 0U) + (code >= first_paired ? 1U : 0U);
  out += static_cast<char>(leads[rest] | (code >> (6 * rest)));
  while (rest-- > 0) {
    out += static_cast<char>(0x80 | ((code >> (6 * rest)) & 0x3F));
  }
}

}  // namespace

std::u16string to_utf16(std::string_view text) {
  std::u16string wide;
  wide.reserve(text.size());
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t length = utf8_length(rest);
    if (length == 0) {
      throw Error(in_quotes(text) + " is not UTF-8");
    }
    char32_t code = static_cast<unsigned char>(rest[0]) & (length == 1 ? 0x7FU : 0x7FU >> length);
    for (const char byte : rest.substr(1, length - 1)) {
      code = (code << 6) | (static_cast<unsigned char>(byte) & 0x3FU);
    }
    if (code >= first_paired) {
      wide += static_cast<char16_t>(first_high_half + ((code - first_paired) >> 10));
      code = first_low_half + (code & ten_bits);
    }
    wide += static_cast<char16_t>(code);
    rest.remove_prefix(length);
  }
  return wide;
}

std::string from_utf16(std::u16string_view text) {
  std::string narrow;
  narrow.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    char32_t code = text[i];
    if ((code & ~ten_bits) == first_high_half && i + 1 < text.size() &&
        (text[i + 1] & ~ten_bits) == first_low_half) {
      code = first_paired + ((code & ten_bits) << 10) + (text[++i] & ten_bits);
    }
    append_utf8(code, narrow);
  }
  return narrow;
}

}  // namespace quern::detail
