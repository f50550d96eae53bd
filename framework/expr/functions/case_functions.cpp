// upper and lower: Unicode's mappings of one character to one, whatever the user's locale is.

#include <algorithm>
#include <clocale>
#include <cwctype>

#include "columns/names.h"
#include "columns/utf8.h"
#include "expr/functions/functions.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

locale_t unicode_locale() {
  static const locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return locale;
}

// Of one valid character of two bytes or more.
wint_t decode(std::string_view character) {
  wint_t code = static_cast<unsigned char>(character[0]) & (0x7FU >> character.size());
  for (const char byte : character.substr(1)) {
    code = code << 6 | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  return code;
}

void append_encoded(wint_t code, std::string& out) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  unsigned following = 1U + (code >= 0x800 ? 1U : 0U) + (code >= 0x10000 ? 1U : 0U);
  out += static_cast<char>(0xFF80U >> following | code >> (6 * following));
  while (following-- != 0) {
    out += static_cast<char>(0x80U | (code >> (6 * following) & 0x3FU));
  }
}

char upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - ('a' - 'A')) : c; }

// Bytes that are not UTF-8 stay as they are.
std::string_view recased(std::string_view text, bool to_upper, std::string& out) {
  out.clear();
  while (!text.empty()) {
    const std::size_t length = std::max<std::size_t>(utf8_length(text), 1);
    if (length == 1) {
      out += to_upper ? upper(text[0]) : lower(text[0]);
    } else {
      const wint_t code = decode(text.substr(0, length));
      append_encoded((to_upper ? towupper_l : towlower_l)(code, unicode_locale()), out);
    }
    text.remove_prefix(length);
  }
  return out;
}

}  // namespace

ExprPtr define_recase(Call& call) {
  call.convert_all({Type::Text});
  if (unicode_locale() == nullptr) {
    call.fail(call.name() + " needs the locale C.UTF-8, which this machine lacks");
  }
  return call.make(Type::Text, [to_upper = call.name() == "upper"](const Batch& in, Faults&) {
    std::string buffer;
    return tabulate_text(in.rows(), [&, &texts = in[0]](std::size_t row) {
      return recased(texts.text(row), to_upper, buffer);
    });
  });
}

void add_case_functions(Functions& functions) {
  functions["upper"] = define_recase;
  functions["lower"] = define_recase;
}

}  // namespace quern::detail
