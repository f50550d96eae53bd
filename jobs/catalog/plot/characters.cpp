#include "catalog/plot/characters.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <sstream>

#include "catalog/plot/program.h"

namespace quern::catalog {

Characters Characters::of_xml() {
  Characters allowed;
  allowed.runs_ = {{0x80, 0xD7FF}, {0xE000, 0xFFFD}, {0x10000, 0x10FFFF}};
  return allowed;
}

// Pango draws with outlines of these two formats alone. If fontconfig's tool is not there to ask,
// only ASCII is safe.
Characters Characters::of_fonts() {
  Characters drawn;
  const std::optional<ProgramOutput> fonts =
      run_program({"fc-list", "--format=%{fontformat} %{charset}\\n", ":outline=true"}, "");
  if (!fonts || fonts->has_failed) {
    return drawn;
  }
  std::istringstream lines(fonts->output);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string format;
    words >> format >> std::hex;
    for (std::uint32_t first = 0; (format == "TrueType" || format == "CFF") && words >> first;) {
      std::uint32_t last = first;
      if (words.peek() == '-') {
        words.ignore() >> last;
      }
      drawn.runs_.emplace_back(first, last);
    }
  }
  if (drawn.runs_.empty()) {
    throw Error("the result is written, but a .png or .pdf needs a font, and none is installed",
                "install the package fonts-dejavu-core, or draw an .svg");
  }
  return drawn;
}

std::string Characters::spell_others(std::string_view text) const {
  std::string spelt;
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const std::string_view character =
        text.substr(0, static_cast<std::size_t>(std::max(std::countl_one(lead), 1)));
    char32_t code = lead & (0x7FU >> character.size());
    for (const char byte : character.substr(1)) {
      code = code << 6 | (static_cast<unsigned char>(byte) & 0x3FU);
    }
    const bool is_held = character.size() == 1 || std::ranges::any_of(runs_, [code](auto run) {
                           return run.first <= code && code <= run.second;
                         });
    spelt += is_held ? character : fmt::format("<U+{:04X}>", std::uint32_t{code});
    text.remove_prefix(character.size());
  }
  return spelt;
}

}  // namespace quern::catalog
