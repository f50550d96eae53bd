#include "quern/error.h"

#include <fmt/format.h>

#include "columns/utf8.h"

namespace quern {
namespace {

std::string join_lines(std::string_view cause, std::string_view hint) {
  return hint.empty() ? std::string(cause) : fmt::format("{}\n  {}", cause, hint);
}

bool is_control(std::string_view character) {
  const auto first = static_cast<unsigned char>(character[0]);
  return first < 0x20 || first == 0x7F ||
         (first == 0xC2 && static_cast<unsigned char>(character[1]) < 0xA0);
}

void append_escaped(std::string& out, char byte) {
  switch (byte) {
    case '\n': out += "\\n"; break;
    case '\r': out += "\\r"; break;
    case '\t': out += "\\t"; break;
    default: out += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  }
}

}  // namespace

Error::Error(std::string_view cause, std::string_view hint, Kind kind)
    : std::runtime_error(join_lines(cause, hint)), kind_(kind) {}

Error Error::usage(std::string_view cause, std::string_view hint) {
  return Error(cause, hint, Kind::Usage);
}

Error Error::at(std::string_view place) const {
  return Error(fmt::format("{}: {}", printable(place), what()), {}, kind_);
}

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::size_t length = detail::utf8_length(text);
    if (length == 0 || is_control(text)) {
      append_escaped(out, text[0]);
      text.remove_prefix(1);
    } else {
      out += text.substr(0, length);
      text.remove_prefix(length);
    }
  }
  return out;
}

std::string in_quotes(std::string_view text) {
  std::size_t shown = 60;
  if (text.size() <= shown) {
    return fmt::format("\"{}\"", printable(text));
  }
  while (shown > 56 && detail::is_continuation(text[shown])) {
    --shown;
  }
  return fmt::format("\"{}\"...", printable(text.substr(0, shown)));
}

}  // namespace quern
