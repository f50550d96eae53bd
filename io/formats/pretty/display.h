#pragma once

// How values look to a person at a terminal.

#include <span>
#include <string>
#include <string_view>

namespace quern::detail {

/// The terminal cells that `text` takes, whatever the program's locale. It must be `printable`.
std::size_t display_width(std::string_view text);

/// Rounds the floats of one column, so that their points line up.
class Rounding {
 public:
  Rounding() = default;
  /// Takes the decimals that `sample` needs, but no more than show 5 digits of its typical value.
  explicit Rounding(std::span<const double> sample);

  /// A value that the column's decimals would misrepresent gets more of them, or an exponent.
  std::string format(double value) const;

 private:
  int decimals_ = 0;
  int most_decimals_ = 4;
};

}  // namespace quern::detail
