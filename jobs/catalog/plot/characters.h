#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace quern::catalog {

/// The characters that a picture can hold. All have ASCII.
class Characters {
 public:
  static Characters of_xml();

  /// Those that an installed font has. For any other, gnuplot paints a box as large as the picture.
  /// Throws if there is no font at all.
  static Characters of_fonts();

  /// `text`, which is UTF-8, with each other character spelt as in <U+0E01>.
  std::string spell_others(std::string_view text) const;

 private:
  /// The first and the last of each run.
  std::vector<std::pair<char32_t, char32_t>> runs_;
};

}  // namespace quern::catalog
